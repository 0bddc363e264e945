// What a sweep is about, as the integer checker sees it.
#pragma once

#include "subjects/kernels/words.h"

namespace lastbit::kernels {

// A Format, reduced to the constants that integer code needs. Pairs are indexed by the sign.
struct Layout {
  U32 bytes;
  U32 is_integer;
  U32 has_zero;
  int padding;
  int fraction_bits;
  int least_exponent;
  int emax;
  U64 mask;
  U64 sign_bit;
  U64 quiet_bit;
  // An encoding is a NaN if (encoding & nan_mask) - nan_least <= nan_span.
  U64 nan_mask;
  U64 nan_least;
  U64 nan_span;
  U64 zero[2];
  U64 largest[2];
  U64 infinity[2];  // The top bit alone for an integer; the largest value where there is neither.
  U64 quiet_nan[2];
  U64 limit[2];  // How many steps the largest value is from zero.
  U32 has_infinity;
  U32 unused;  // The bits of its bytes that hold nothing: the low 13 of a tf32, and the high ones of fp4 and
               // fp6.

  template <class Word>
  [[nodiscard]] LASTBIT_INLINE bool is_nan(Word x) const {
    return static_cast<Word>((x & static_cast<Word>(nan_mask)) - static_cast<Word>(nan_least)) <=
           static_cast<Word>(nan_span);
  }
};

struct Intermediate {
  int fraction_bits;  // Zero if unused.
  int least_exponent;
};

// What a sweep is about. It names no rounding mode or family: cells serve them all.
struct Problem {
  Layout in;
  Layout out;
  U32 operands;  // One for a cast, two for a min or max.
  Intermediate through[3];

  [[nodiscard]] LASTBIT_INLINE bool is_wide() const { return in.bytes == 8 || out.bytes == 8; }
};

// A class of (inputs, result) within which every rule that we know gives the same verdict.
using Cell = U16;
constexpr U32 cell_count = 1U << 16;

}  // namespace lastbit::kernels
