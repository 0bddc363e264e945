// Makes the inputs of a sweep from their index. Inputs rise with the index, so the least index in a cell is
// also its least bit pattern.
#pragma once

#include "probes/kernels/problem.h"

namespace lastbit::kernels {

// Values base + i * stride, each with every one of a list of offsets, or else with random low bits.
struct Segment {
  U64 first_index;
  U64 base;
  U64 stride;
  U64 jitter;  // The bits to draw at random.
  U32 first_offset;
  U32 offset_count;
};

// The values of one operand: at most 2^32.
struct Axis {
  U32 first_segment;
  U32 segment_count;
  U64 size;
};

enum class Pairing : U8 { none, crossed, same, drawn };

struct Inputs {
  const Segment* segments;
  const U64* offsets;
  Axis a;
  Axis b;
  Pairing pairing;
  U64 seed;
};

struct Operands {
  U64 a;
  U64 b;
  U64 c;  // Only of an fma.
};

// The output function of SplitMix64 (Steele, Lea and Flood, 2014).
LASTBIT_INLINE U64 random_bits(U64 seed, U64 index) {
  U64 z = (seed * 0xd1342543de82ef95ULL) + ((index + 1) * 0x9e3779b97f4a7c15ULL);
  z = (z ^ z >> 30U) * 0xbf58476d1ce4e5b9ULL;
  z = (z ^ z >> 27U) * 0x94d049bb133111ebULL;
  return z ^ z >> 31U;
}

// Walks an input set. It is quickest when each index is near the one before.
class InputReader {
 public:
  LASTBIT_INLINE InputReader(const Inputs& inputs, const Layout& format) : inputs_(inputs), format_(format) {}

  LASTBIT_INLINE Operands operator()(U64 index) {
    if (inputs_.pairing == Pairing::crossed) {
      const U64 size = inputs_.b.size;
      const U64 row = (size & (size - 1)) == 0 ? index >> leading_bit(size) : index / size;
      return {value(inputs_.a, row, hint_a_), value(inputs_.b, index - (row * size), hint_b_)};
    }
    const U64 a = value(inputs_.a, index, hint_a_);
    return {a, inputs_.pairing == Pairing::drawn ? partner(a, index) : a};
  }

#if !LASTBIT_ON_GPU
  // Calls take(i, operands) for so many inputs from `index` on. Random pairs get a loop that can be
  // vectorised.
  template <class Take>
  LASTBIT_INLINE void each(U64 index, U32 count, Take take) {
    (*this)(index + count - 1);
    const Segment segment = inputs_.segments[inputs_.a.first_segment + hint_a_];
    if (inputs_.pairing == Pairing::drawn && segment.offset_count == 0 && segment.first_index <= index) {
      for (U32 i = 0; i < count; ++i) {
        const U64 a = spread(segment, index + i);
        take(i, {a, partner(a, index + i)});
      }
    } else {
      for (U32 i = 0; i < count; ++i) take(i, (*this)(index + i));
    }
  }
#endif

 private:
  // Every other partner shares the leading bits, so that close values are compared too.
  [[nodiscard]] LASTBIT_INLINE U64 partner(U64 a, U64 index) const {
    const U64 choice = random_bits(~inputs_.seed, 2 * index);
    const U64 shared = (choice >> 1U) & ((8ULL * format_.bytes) - 1) & ((choice & 1U) - 1);
    return a ^ (random_bits(~inputs_.seed, (2 * index) + 1) & (format_.mask >> shared));
  }

  // Of a segment without offsets.
  [[nodiscard]] LASTBIT_INLINE U64 spread(const Segment& segment, U64 index) const {
    const U64 jitter = segment.jitter == 0 ? 0 : random_bits(inputs_.seed, index) & segment.jitter;
    return segment.base + (static_cast<U32>(index - segment.first_index) * segment.stride) + jitter;
  }

  LASTBIT_INLINE U64 value(const Axis& axis, U64 index, U32& hint) const {
    const Segment* segments = inputs_.segments + axis.first_segment;
    const bool past = hint + 1 < axis.segment_count && segments[hint + 1].first_index <= index;
    if (past || index < segments[hint].first_index) {
      hint = 0;
      for (U32 end = axis.segment_count; end - hint > 1;) {
        const U32 middle = (hint + end) / 2;
        (segments[middle].first_index <= index ? hint : end) = middle;
      }
    }
    const Segment& segment = segments[hint];
    if (segment.offset_count == 0) return spread(segment, index);
    const auto i = static_cast<U32>(index - segment.first_index);
    return segment.base + (i / segment.offset_count * segment.stride) +
           inputs_.offsets[segment.first_offset + (i % segment.offset_count)];
  }

  const Inputs& inputs_;
  const Layout& format_;
  U32 hint_a_ = 0;
  U32 hint_b_ = 0;
};

}  // namespace lastbit::kernels
