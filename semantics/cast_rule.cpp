#include "semantics/cast_rule.h"

#include <fmt/core.h>

#include <algorithm>

namespace lastbit {
namespace {

Value convert_nan(Value input, const Format& to) {
  const Format& from = *input.format;
  Value result = quiet_nan(to, input.is_negative() && from.has_minus_zero());
  if (from.specials == Specials::ieee && to.specials == Specials::ieee) {
    const std::uint64_t payload = input.magnitude() << (64 - from.fraction_bits);
    result.bits |= payload >> (64 - to.fraction_bits) << to.padding;
  }
  return result;
}

int changes(const CastRule& a, const CastRule& b) {
  return static_cast<int>(a.rounding != b.rounding) + static_cast<int>(a.overflow != b.overflow) +
         static_cast<int>(a.flush != b.flush) + static_cast<int>(a.through != b.through);
}

}  // namespace

Rounded evaluate(const CastRule& rule, Value input) {
  const Format& to = *rule.to;
  if (input.is_nan() && to.has_nan()) return {convert_nan(input, to)};
  if (rule.flush == Flush::inputs && input.is_subnormal()) input = zero(*rule.from, input.is_negative());
  Real exact = decode(input);
  if (rule.through != nullptr) exact = decode(round_to(*rule.through, exact).value);
  Rounded result = round_to(to, exact, rule.rounding, rule.overflow);
  const bool tiny = mpfr_regular_p(exact.get()) != 0 && mpfr_get_exp(exact.get()) <= to.emin();
  if ((rule.flush == Flush::tiny_results && tiny) ||
      (rule.flush == Flush::subnormal_results && result.value.is_subnormal())) {
    result.value = zero(to, input.is_negative());
  }
  return result;
}

bool acceptable(Value got, Value expected) { return expected.is_nan() ? got.is_nan() : got == expected; }

std::string describe(const CastRule& rule) {
  const RoundingName& rounding = name_of(rule.rounding);
  std::string text = fmt::format("cast.{}.{}", rule.from->name, rule.to->name);
  if (rule.rounding != Rounding::nearest_even && !rounding.modifier.empty()) {
    text += fmt::format(".{}", rounding.modifier);
  }
  if (rule.overflow != Overflow::ieee) text += ".sat";
  if (rule.overflow == Overflow::saturate_finite) text += ", but infinity is not saturated";
  if (rounding.modifier.empty()) text += fmt::format(", but rounded {}", rounding.words);
  if (rule.through != nullptr) text += fmt::format(", but rounded twice, through {}", rule.through->name);
  if (rule.flush == Flush::inputs) text += ", but subnormal inputs are flushed to zero";
  if (rule.flush == Flush::tiny_results || rule.flush == Flush::subnormal_results) {
    text += ", but subnormal results are flushed to zero";
  }
  return text;
}

std::vector<const Format*> intermediates(const Format& from, const Format& to) {
  std::vector<const Format*> found;
  if (to.is_integer()) return found;
  for (const Format* format : {&formats::f32, &formats::f16, &formats::bf16, &formats::f64}) {
    const bool loses_bits = format->precision() < from.precision();
    const bool covers = format->precision() >= to.precision() + 2 && format->emax() >= to.emax() &&
                        format->least_exponent() <= to.least_exponent() - 2;
    if (loses_bits && covers && found.size() < 3) found.push_back(format);
  }
  return found;
}

std::vector<CastRule> variations(const CastRule& rule) {
  std::vector<const Format*> routes = intermediates(*rule.from, *rule.to);
  routes.insert(routes.begin(), nullptr);
  std::vector<Overflow> overflows{rule.overflow};
  if (rule.to->has_nan()) overflows = {Overflow::ieee, Overflow::saturate, Overflow::saturate_finite};
  std::vector<Flush> flushes{Flush::never};
  if (!rule.to->is_integer() && rule.to->has_zero()) {
    flushes.insert(flushes.end(), {Flush::tiny_results, Flush::subnormal_results});
  }
  flushes.push_back(Flush::inputs);

  std::vector<CastRule> rules;
  for (const Format* through : routes) {
    for (const Flush flush : flushes) {
      for (const RoundingName& rounding : rounding_names) {
        for (const Overflow overflow : overflows) {
          // An intermediate's own overflow would pass for an infinite input, which the checker cannot tell
          // apart.
          if (through != nullptr && overflow == Overflow::saturate_finite) continue;
          rules.push_back({rule.from, rule.to, rounding.mode, overflow, flush, through});
        }
      }
    }
  }
  std::ranges::stable_sort(rules, {}, [&](const CastRule& other) { return changes(rule, other); });
  return rules;
}

}  // namespace lastbit
