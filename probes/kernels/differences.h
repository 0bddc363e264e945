// How two results for one input differ, on the host and on a GPU.
#pragma once

#include "probes/kernels/filter.h"
#include "probes/kernels/inputs.h"
#include "subjects/kernels/parameters.h"

namespace lastbit::kernels {

// As much of a format as a comparison needs.
struct Encoding {
  U32 bytes;
  U32 padding;
  U32 fraction_bits;  // Zero for an integer.
  int least_exponent;
  U64 sign;
  U64 largest;   // The magnitude of the largest finite number.
  U64 infinity;  // Likewise; zero if it has none.
  bool is_integer;
  bool has_minus_zero;

  [[nodiscard]] LASTBIT_INLINE U64 magnitude(U64 bits) const {
    return is_integer && (bits & sign) != 0 ? (2 * sign) - bits : (bits & ~sign) >> padding;
  }
  [[nodiscard]] LASTBIT_INLINE bool is_nan(U64 bits) const {
    return !is_integer &&
           (magnitude(bits) > greater(largest, infinity) || (!has_minus_zero && sign != 0 && bits == sign));
  }
  [[nodiscard]] LASTBIT_INLINE bool is_subnormal(U64 bits) const {
    return !is_integer && magnitude(bits) != 0 && magnitude(bits) >> fraction_bits == 0;
  }
  // Of a finite number.
  [[nodiscard]] LASTBIT_INLINE double value(U64 bits) const {
    const U64 field = is_integer ? 0 : magnitude(bits) >> fraction_bits;
    const U64 binades = field == 0 ? 0 : field - 1;
    const double size = ldexp(static_cast<double>(magnitude(bits) - (binades << fraction_bits)),
                              least_exponent + static_cast<int>(binades));
    return (bits & sign) != 0 ? -size : size;
  }
};

struct DifferenceProblem {
  Encoding in;
  Encoding out;
  U32 operands;
  U32 group_shift;  // The first operand's bits from here up give its group, of which there are
                    // `binade_count`.
  Limit limit;
};

struct Difference {
  Miss miss;  // `unbounded` stands for two NaNs.
  U64 steps;  // 0 where there is a NaN or an infinity.
};

// The two must differ.
LASTBIT_INLINE Difference difference_of(const DifferenceProblem& p, Operands x, U64 got, U64 other) {
  const Encoding& out = p.out;
  if (out.is_nan(got) || out.is_nan(other))
    return {out.is_nan(got) && out.is_nan(other) ? Miss::unbounded : Miss::nan, 0};
  const U64 own_size = out.magnitude(got);
  const U64 other_size = out.magnitude(other);
  const U64 steps = ((got ^ other) & out.sign) != 0
                        ? own_size + other_size
                        : greater(own_size, other_size) - lesser(own_size, other_size);
  const bool are_zeros = own_size == 0 && other_size == 0 && ((got ^ other) & out.sign) != 0;
  const bool is_infinite = !out.is_integer && greater(own_size, other_size) > out.largest;
  const bool has_nan_operand = p.in.is_nan(x.a) || p.in.is_nan(x.b) || p.in.is_nan(x.c);
  if (steps != 0 && static_cast<double>(steps) <= p.limit.ulps) return {Miss::within, steps};
  if (!is_infinite && (p.limit.absolute > 0 || p.limit.relative > 0)) {
    const double error = magnitude(out.value(got) - out.value(other));
    if ((p.limit.absolute > 0 && error <= p.limit.absolute) ||
        (error > 0 && error <= p.limit.relative * magnitude(out.value(other))))
      return {Miss::within, steps};
  }
  if (has_nan_operand) return {Miss::nan, 0};
  if (are_zeros) return {Miss::zero_sign, 0};
  const bool has_subnormal =
      p.in.is_subnormal(x.a) || p.in.is_subnormal(x.b) || p.in.is_subnormal(x.c) ||
      (lesser(own_size, other_size) == 0 && (out.is_subnormal(got) || out.is_subnormal(other)));
  return {has_subnormal ? Miss::flushed : (is_infinite ? Miss::overflow : Miss::beyond),
          is_infinite ? 0 : steps};
}

// Its term in the digest, which is of the differences alone.
LASTBIT_INLINE U64 digest_of_difference(U64 index, U64 got, U64 other) {
  return random_bits((got * 0xff51afd7ed558ccdULL) ^ other, index);
}

// A measure above an index, as in FilterTotals.
LASTBIT_INLINE U64 worst_key(Difference difference, U32 index) {
  return (U64{error_key(static_cast<double>(difference.steps))} << 32U) | index;
}

// For the tiles that a subject has enumerated. Their first input is `start`, and has `first_index` in its
// set.
struct DifferenceParameters {
  DifferenceProblem problem;
  U32 start;
  U32 first_index;
  const void* results;
  const void* others;
  const U32* marks;
  FilterTotals* totals;
};

}  // namespace lastbit::kernels
