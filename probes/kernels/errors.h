// What a result's error is called, given a bound. The filter and MPFR find the same facts by their own means,
// and this alone turns facts into a verdict.
#pragma once

#include "subjects/kernels/words.h"
#include "targets/shims/error_bound.h"

namespace lastbit::kernels {

enum class Miss : U8 {
  none,       // Correctly rounded.
  within,     // Inside its bound.
  unbounded,  // Nothing was promised of it.
  beyond,
  flushed,
  nan,
  overflow,
  zero_sign,
};
constexpr U32 miss_count = 8;

LASTBIT_INLINE const Limit& limit_at(const Bound& bound, double a, double b) {
  const double where = bound.is_by_second ? greater(b, -b) : a;
  return bound.low <= where && where <= bound.high ? bound.in_zone : bound.usual;
}

struct Facts {
  bool is_right;
  bool has_nan;  // One of the result and the right one is a NaN.
  bool are_zeros;
  bool is_pole;        // The exact value is infinite.
  bool overflows;      // Either is infinite, or the exact value is too large for any binade.
  bool has_subnormal;  // An operand, or the exact value.
  double steps;        // With the binades going on past the largest, as if nothing overflowed.
  double ulps;         // 0 where there is a NaN or an overflow.
  double ulp;          // The size of one.
  double exact;
};

LASTBIT_INLINE double magnitude(double x) { return x < 0 ? -x : x; }

LASTBIT_INLINE bool meets(const Limit& limit, const Facts& facts, double a) {
  const double extra = limit.steps_per_unit == 0 ? 0 : limit.steps_per_unit * magnitude(a);
  if (limit.promise != Limit::Promise::bound || facts.is_pole) return false;
  if (facts.overflows) return facts.steps <= greater(limit.steps + extra, limit.ulps);
  const double error = facts.ulps * facts.ulp;
  return facts.steps <= limit.steps + extra || facts.ulps <= limit.ulps || error <= limit.absolute ||
         (limit.relative >= 0 && error <= limit.relative * magnitude(facts.exact));
}

// `is_flushed` says whether flushing subnormals would give these very bits.
template <class IsFlushed>
LASTBIT_INLINE Miss miss_of(const Bound& bound, const Facts& facts, double a, double b,
                            IsFlushed is_flushed) {
  if (facts.is_right) return Miss::none;
  const Limit& limit = limit_at(bound, a, b);
  const bool is_number = !facts.has_nan && !facts.are_zeros;
  // Zero of either sign is as near as the other to a value that underflows.
  const bool is_measured = is_number || (facts.are_zeros && facts.exact != 0 && limit.absolute > 0);
  if (is_measured && meets(limit, facts, a)) return Miss::within;
  if (limit.promise == Limit::Promise::nothing) return Miss::unbounded;
  const bool is_open = limit.promise == Limit::Promise::special_values;
  if (is_number && is_open && !facts.is_pole && facts.steps <= 2) return Miss::unbounded;
  if (facts.has_subnormal && (bound.may_flush || (!facts.are_zeros && is_flushed()))) return Miss::flushed;
  if (facts.has_nan || a != a || b != b) return Miss::nan;
  if (facts.are_zeros) return Miss::zero_sign;
  if (facts.overflows || greater(magnitude(a), magnitude(b)) > 0x1.fffffffffffffp1023) return Miss::overflow;
  return is_open ? Miss::unbounded : Miss::beyond;
}

}  // namespace lastbit::kernels
