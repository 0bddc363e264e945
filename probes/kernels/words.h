// Integers and format layouts for code that runs on both the host and a device. The headers in this folder
// include nothing from the standard library, since NVRTC has none.
#pragma once

#include "targets/shims/prelude.h"

namespace lastbit::kernels {

using U8 = unsigned char;
using U16 = unsigned short;
using U32 = unsigned;
using U64 = unsigned long long;

// x must not be zero.
LASTBIT_INLINE int leading_bit(U64 x) {
#if defined(__CUDACC__)
  return 63 - __clzll(static_cast<long long>(x));
#else
  return 63 - __builtin_clzll(x);
#endif
}

template <class T>
LASTBIT_INLINE T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
LASTBIT_INLINE T greater(T a, T b) {
  return a < b ? b : a;
}

// `condition ? a : b`. On the host it is spelled without a branch, which would stop the vectoriser.
template <class Word>
LASTBIT_INLINE Word choose(bool condition, Word a, Word b) {
#if LASTBIT_ON_GPU
  return condition ? a : b;
#else
  return b ^ ((a ^ b) & -Word{condition});
#endif
}

// Element i of an array whose element size is known only at run time.
LASTBIT_INLINE U64 load(const void* array, U32 bytes, U64 i) {
  if (bytes == 4) return static_cast<const U32*>(array)[i];
  if (bytes == 2) return static_cast<const U16*>(array)[i];
  return bytes == 1 ? static_cast<const U8*>(array)[i] : static_cast<const U64*>(array)[i];
}

LASTBIT_INLINE void store(void* array, U32 bytes, U64 i, U64 value) {
  if (bytes == 1) static_cast<U8*>(array)[i] = static_cast<U8>(value);
  if (bytes == 2) static_cast<U16*>(array)[i] = static_cast<U16>(value);
  if (bytes == 4) static_cast<U32*>(array)[i] = static_cast<U32>(value);
  if (bytes == 8) static_cast<U64*>(array)[i] = value;
}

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

// A tile is an aligned run of consecutive values of the last operand. Its first input often stands alone (it
// is exact, or a tie), and the results for the rest are usually all equal or evenly spaced.
struct TileSummary {
  U64 first;
  U64 second;
  U64 stride;   // From each result after the first to the next.
  U64 regular;  // Nonzero if every one of those results keeps to the stride.
};

// A class of (inputs, result) within which every rule that we know gives the same verdict.
using Cell = U16;
constexpr U32 cell_count = 1U << 16;

}  // namespace lastbit::kernels
