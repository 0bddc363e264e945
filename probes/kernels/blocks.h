// Makes the blocks that a quantizer is run on, and judges what it gives, on the host and on a GPU. An element
// is judged under the scale that the subject chose, so that a fault in the scale is not counted again.
#pragma once

#include "probes/kernels/differences.h"
#include "subjects/kernels/calling.h"

namespace lastbit::kernels {

enum class BlockFault : U8 {
  scale_way,  // It follows another rule.
  scale_log,
  scale_tiny,
  scale_other,
  zero_block,
  special_lost,
  code_way,
  flushed_scale,
  flushed_input,
  flushed_code,
  not_saturated,
  code_other,
};
constexpr U32 block_fault_count = 12;
LASTBIT_INLINE U32 flag_of(BlockFault fault) { return 1U << static_cast<U32>(fault); }

// The first four are MX's, in the order of scale_rule_names.
enum class ScaleWay : U8 { floor, ceil, rceil, even, without_emax, division, reciprocal, power_of_two };
enum class CodeWay : U8 {
  nearest_even,
  ties_away,
  ties_inward,
  truncation,
  reciprocal,
  reciprocal_of_largest
};

// For a format of 8 bits or fewer, from MPFR.
struct CodeTable {
  double values[129];
  double edges[129];  // The least magnitude that may round to each code.
  U32 top;            // The largest finite code.
  U32 sign;
  int fraction_bits;
  int emax;
};

struct BlockProblem {
  Encoding in;
  U32 length;
  U32 scale_bytes;
  U32 is_packed;
  ScaleWay asked;
  ScaleWay scale_way;  // What a sample of its results follows.
  CodeWay code_way;
  const CodeTable* elements;
  const CodeTable* scales;  // Of e4m3fn.

  // Blocks of 16-bit elements are numbered by their largest: the first of each is here. Null for f32.
  const U32* firsts;
  U64 finite_blocks;
  U64 seed;
  U32 is_every_f32;

  [[nodiscard]] LASTBIT_INLINE bool is_mx() const { return asked < ScaleWay::division; }
  [[nodiscard]] LASTBIT_INLINE U32 special_blocks() const { return 16 * length; }
};

struct BlockTotals {
  U64 wrong;
  U64 count[block_fault_count];
  U64 least_inverted[block_fault_count];
  U64 digest;
};

// Block i of these is the set's `start + i * step`.
struct BlockParameters {
  BlockProblem problem;
  U64 start;
  U64 step;
  U32 count;
  void* blocks;
  const void* scales;
  const U8* codes;
  BlockTotals* totals;
};

LASTBIT_INLINE float as_f32(U32 bits) {
  float x;  // NOLINT(cppcoreguidelines-init-variables)
  copy_bytes(&x, &bits, sizeof x);
  return x;
}
LASTBIT_INLINE U32 f32_bits(float x) {
  U32 bits;  // NOLINT(cppcoreguidelines-init-variables)
  copy_bytes(&bits, &x, sizeof x);
  return bits;
}
LASTBIT_INLINE double two_to_the(int exponent) { return from_bits(static_cast<U64>(exponent + 1023) << 52U); }

// Of a finite input.
LASTBIT_INLINE double size_of_input(const Encoding& in, U32 magnitude) {
  if (in.fraction_bits != 10) return as_f32(magnitude << (23 - in.fraction_bits));
  return as_f32(magnitude << 13U) * 0x1p112;
}

// The exponent of an MX scale, before it is clamped.
LASTBIT_INLINE int mx_exponent(const CodeTable& table, ScaleWay way, double largest) {
  constexpr U64 fraction = (1ULL << 52U) - 1;
  U64 carry = way == ScaleWay::ceil ? fraction : 0;
  if (way == ScaleWay::rceil) carry = fraction - (bits_of(table.values[table.top]) & fraction);
  if (way == ScaleWay::even) carry = 1ULL << (51 - table.fraction_bits);
  return static_cast<int>((bits_of(largest) + carry) >> 52U) - 1023 -
         (way == ScaleWay::without_emax ? 0 : table.emax);
}

LASTBIT_INLINE U32 nearest_code(const CodeTable& table, double size) {
  U32 code = 0;
  for (U32 step = 64; step != 0; step /= 2)
    code += code + step <= table.top && table.edges[code + step] <= size ? step : 0;
  return code - (code % 2 != 0 && table.edges[code] == size ? 1 : 0);
}

LASTBIT_INLINE U32 scale_by(const BlockProblem& p, ScaleWay way, double largest) {
  if (p.is_mx()) return lesser(greater(mx_exponent(*p.elements, way, largest) + 127, 0), 254);
  const double top = p.elements->values[p.elements->top];
  const auto scale =
      static_cast<float>(way == ScaleWay::reciprocal ? largest * static_cast<float>(1 / top) : largest / top);
  const U32 bits =
      way == ScaleWay::power_of_two ? (f32_bits(scale) + 0x7fffffU) & 0x7f800000U : f32_bits(scale);
  return p.scale_bytes == 4 ? bits : nearest_code(*p.scales, as_f32(bits));
}

// NaN for bits that are no scale.
LASTBIT_INLINE double value_of_scale(const BlockProblem& p, U32 bits) {
  const double none = from_bits(~0ULL);
  if (p.is_mx()) return bits == 255 ? none : two_to_the(static_cast<int>(bits) - 127);
  if (p.scale_bytes == 4) return bits < 0x7f800000U ? as_f32(bits) : none;
  return bits <= p.scales->top ? p.scales->values[bits] : none;
}

// From 16 bits, the blocks of one largest magnitude go through every element up to it, with both signs.
LASTBIT_INLINE void make_block(const BlockProblem& p, U64 index, void* block) {
  const U32 bytes = p.in.bytes;
  const auto sign = static_cast<U32>(p.in.sign);
  const U64 drawn = random_bits(p.seed, index);
  auto turn = static_cast<U32>(drawn >> 32U);
  U32 largest = 0;
  if (index >= p.finite_blocks) {
    turn = static_cast<U32>(index - p.finite_blocks);
    const auto infinity = static_cast<U32>(p.in.infinity);
    const U32 kinds[] = {infinity, infinity | (1U << (p.in.fraction_bits - 1)), infinity | 1U, sign - 1};
    for (U32 i = 0; i < p.length; ++i)
      store(block, bytes, i, turn / p.length % 4 < 2 ? 0 : random_bits(drawn, i) % infinity);
    return store(block, bytes, turn % p.length, kinds[turn / p.length / 4] | (turn / p.length % 2 * sign));
  }
  if (p.firsts != nullptr) {
    for (U32 step = 1U << 14U; step != 0; step /= 2)
      largest += largest + step <= p.in.largest && p.firsts[largest + step] <= index ? step : 0;
    turn = static_cast<U32>(index - p.firsts[largest]);
    // Each maximum starts elsewhere, so that an element does not keep to one place.
    U32 next = ((turn * (p.length - 1)) + largest) % (2 * (largest + 1));
    for (U32 i = 0; i < p.length; ++i) {
      if (i == turn % p.length) continue;
      store(block, bytes, i, (next / 2) | (next % 2 * sign));
      next = next + 1 == 2 * (largest + 1) ? 0 : next + 1;
    }
  } else {
    // Short of every maximum: the 16 around each bf16, and as many random ones.
    const auto near =
        static_cast<U32>((index / 32 << 16U) + (index % 32 < 16 ? (index % 16) - 8 : drawn % 65536));
    largest =
        p.is_every_f32 != 0 ? static_cast<U32>(index) : (near >> 31U != 0 ? 0 : lesser(near, 0x7f7fffffU));
    const double scale = value_of_scale(p, scale_by(p, p.asked, as_f32(largest)));
    U64 bits = drawn;
    for (U32 i = 0; i < p.length; ++i) {
      bits = (bits * 0xd1342543de82ef95ULL) + 1;
      const auto own = static_cast<U32>(bits >> 32U);
      const double edge = p.elements->edges[1 + ((own >> 16U) * p.elements->top >> 16U)];
      const U32 beside = f32_bits(static_cast<float>(edge * scale)) + ((own & 0xffU) * 3 >> 8U) - 1;
      store(block, bytes, i,
            (beside <= largest ? beside : largest - (largest >> 8U & own)) | (own << 23U & sign));
    }
  }
  store(block, bytes, turn % p.length, largest | ((turn + (turn / p.length)) % 2 * sign));
}

LASTBIT_INLINE bool follows(const CodeTable& table, CodeWay way, double size, U32 code) {
  if (code > table.top) return false;
  if (way == CodeWay::truncation)
    return table.values[code] <= size && (code == table.top || size < table.values[code + 1]);
  const bool is_even = code % 2 == 0;
  const bool takes_low = way == CodeWay::ties_away || code == 0 || (way != CodeWay::ties_inward && is_even);
  const bool takes_high = way == CodeWay::ties_inward || (way != CodeWay::ties_away && is_even);
  return (takes_low ? table.edges[code] <= size : table.edges[code] < size) &&
         (takes_high ? size <= table.edges[code + 1] : size < table.edges[code + 1]);
}

struct BlockView {
  const void* elements;
  U32 scale;
  const U8* codes;

  [[nodiscard]] LASTBIT_INLINE U32 code(const BlockProblem& p, U32 i) const {
    return p.is_packed != 0 ? codes[i / 2] >> (i % 2 * 4) & 15U : codes[i];
  }
};

// Of a code that is wrong.
LASTBIT_INLINE BlockFault fault_of_code(const BlockProblem& p, U32 magnitude, U32 code, double scale,
                                        double largest) {
  const CodeTable& table = *p.elements;
  const double size = size_of_input(p.in, magnitude);
  const double top = table.values[table.top];
  double quotient = p.is_mx() ? size / scale : static_cast<float>(size / scale);
  if (p.code_way == CodeWay::reciprocal) quotient = static_cast<float>(size * static_cast<float>(1 / scale));
  if (p.code_way == CodeWay::reciprocal_of_largest)
    quotient = static_cast<float>(size * static_cast<float>(top / largest));
  if (follows(table, p.code_way, quotient, code)) return BlockFault::code_way;
  // A scale that is clamped halves the quotient, and one that is flushed makes it infinite, or 0/0.
  if (scale < 0x1p-126 && (follows(table, p.code_way, size * 0x1p126, code) || code == 0 ||
                           (code >= table.top && size / scale <= top)))
    return BlockFault::flushed_scale;
  if (size / scale > top) return BlockFault::not_saturated;
  if (code == 0 && p.in.is_subnormal(magnitude)) return BlockFault::flushed_input;
  return code == 0 && size / scale < table.values[1U << table.fraction_bits] ? BlockFault::flushed_code
                                                                             : BlockFault::code_other;
}

LASTBIT_INLINE U32 faults_of_scale(const BlockProblem& p, U32 got, double largest) {
  const U32 right = scale_by(p, p.asked, largest);
  if (got == right) return 0;
  const U32 own = scale_by(p, p.scale_way, largest);
  if (!p.is_mx()) {
    // Libraries keep a tiny block's scale from zero, each by a floor of its own.
    const double floor = p.scale_bytes == 4 ? 1.001e-4 / 448 : 0x1p-6;
    const double scale = value_of_scale(p, got);
    if (value_of_scale(p, right) <= scale && scale <= floor) return 0;
    return flag_of(
        got == own ? BlockFault::scale_way
                   : (value_of_scale(p, right) <= floor ? BlockFault::scale_tiny : BlockFault::scale_other));
  }
  if (got == own) return flag_of(BlockFault::scale_way);
  const bool is_near = got == scale_by(p, p.scale_way, largest * (1 + 0x1p-16)) ||
                       got == scale_by(p, p.scale_way, largest * (1 - 0x1p-16));
  if (is_near) return flag_of(BlockFault::scale_log);
  return flag_of(own == 0 || largest < 0x1p-126 ? BlockFault::scale_tiny : BlockFault::scale_other);
}

// A flag for each fault. `places` gets the first element with each, if it is not null.
LASTBIT_INLINE U32 faults_of_block(const BlockProblem& p, const BlockView& block, U64& digest,
                                   U32* places = nullptr) {
  const CodeTable& table = *p.elements;
  const auto sign = static_cast<U32>(p.in.sign);
  U32 largest = 0;
  U32 place = 0;
  digest = block.scale;
  for (U32 i = 0; i < p.length; ++i) {
    const U32 own = static_cast<U32>(load(block.elements, p.in.bytes, i)) & ~sign;
    place = own > largest ? i : place;
    largest = greater(largest, own);
    digest = (digest * 0x10001ULL) + block.code(p, i);
  }
  for (U32 k = 0; places != nullptr && k < block_fault_count; ++k) places[k] = place;
  const double scale = value_of_scale(p, block.scale);
  if (largest > p.in.largest) {
    const bool is_marked = scale != scale || (!p.is_mx() && (block.code(p, place) & ~table.sign) > table.top);
    return is_marked ? 0 : flag_of(BlockFault::special_lost);
  }
  const double most = size_of_input(p.in, largest);
  U32 faults = largest != 0 ? faults_of_scale(p, block.scale, most)
                            : (scale != scale ? flag_of(BlockFault::zero_block) : 0);
  const double inverse = 1 / scale;
  for (U32 i = 0; i < p.length && scale == scale; ++i) {
    const auto bits = static_cast<U32>(load(block.elements, p.in.bytes, i));
    const U32 code = block.code(p, i) & ~table.sign;
    const double size = size_of_input(p.in, bits & ~sign);
    const double quotient = p.is_mx() ? size * inverse : size / scale;
    const bool has_sign = code == 0 || ((bits & sign) != 0) == ((block.code(p, i) & table.sign) != 0);
    BlockFault fault = largest == 0 ? BlockFault::zero_block : BlockFault::scale_tiny;
    if (scale == 0 || largest == 0) {
      // Under a scale of zero, any number stands for zero.
      if (code <= (scale == 0 ? table.top : 0)) continue;
    } else if (has_sign &&
               (follows(table, CodeWay::nearest_even, quotient, code) ||
                (!p.is_mx() && follows(table, CodeWay::nearest_even, static_cast<float>(quotient), code)))) {
      continue;
    } else {
      fault = has_sign || code > table.top ? fault_of_code(p, bits & ~sign, code, scale, most)
                                           : BlockFault::code_other;
    }
    if (places != nullptr && (faults & flag_of(fault)) == 0) places[static_cast<U32>(fault)] = i;
    faults |= flag_of(fault);
  }
  // The second of each pair follows from the first.
  if ((faults & flag_of(BlockFault::flushed_scale)) != 0) faults &= ~flag_of(BlockFault::not_saturated);
  if ((faults & flag_of(BlockFault::scale_tiny)) != 0) faults &= ~flag_of(BlockFault::code_other);
  return faults;
}

LASTBIT_INLINE void* block_in(const BlockParameters& p, U64 i) {
  return static_cast<U8*>(p.blocks) + (i * p.problem.length * p.problem.in.bytes);
}

LASTBIT_INLINE BlockView view_of(const BlockParameters& p, U64 i) {
  return {block_in(p, i), static_cast<U32>(load(p.scales, p.problem.scale_bytes, i)),
          p.codes + (i * p.problem.length / (p.problem.is_packed + 1))};
}

LASTBIT_INLINE void count_block(const BlockParameters& p, U64 i, BlockTotals& totals) {
  const U64 index = p.start + (i * p.step);
  U64 digest = 0;
  const U32 faults = faults_of_block(p.problem, view_of(p, i), digest);
  totals.digest += random_bits(digest, index);
  totals.wrong += faults != 0 ? 1 : 0;
  for (U32 k = 0; faults >> k != 0; ++k) {
    if ((faults >> k & 1U) == 0) continue;
    ++totals.count[k];
    totals.least_inverted[k] = greater(totals.least_inverted[k], ~index);
  }
}

}  // namespace lastbit::kernels
