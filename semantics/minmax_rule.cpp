#include "semantics/minmax_rule.h"

#include <fmt/core.h>

#include "semantics/cast_rule.h"
#include "semantics/reference.h"

namespace lastbit {

Value evaluate(const MinMaxRule& rule, Value a, Value b) {
  if (a.is_nan() || b.is_nan()) {
    const Value nan = a.is_nan() ? a : b;
    const Value other = a.is_nan() ? b : a;
    const bool wins = nan.is_signalling() ? rule.family->signalling_nan_wins : rule.family->quiet_nan_wins;
    return wins || other.is_nan() ? Value{nan.format, nan.bits | nan.format->quiet_bit()} : other;
  }
  // MPFR's own min and max put -0 below +0.
  Real chosen;
  (rule.is_max ? mpfr_max : mpfr_min)(chosen.get(), decode(a).get(), decode(b).get(), MPFR_RNDN);
  return round_to(*rule.format, chosen).value;
}

bool acceptable(const MinMaxRule& rule, Value a, Value b, Value got) {
  if (!rule.family->orders_zeros && a.is_zero() && b.is_zero()) return got == a || got == b;
  return acceptable(got, evaluate(rule, a, b));
}

std::string describe(const MinMaxRule& rule) { return fmt::format("{}.{}", rule.name(), rule.format->name); }

}  // namespace lastbit
