#include "semantics/function_rule.h"

#include <fmt/core.h>

#include <algorithm>

#include "semantics/enclosure.h"
#include "support/errors.h"
#include "support/text.h"

namespace lastbit {

namespace {

// copysign reads the sign of a NaN too.
std::vector<Real> decoded(std::span<const Value> values) {
  std::vector<Real> all;
  for (const Value value : values) {
    Real& own = all.emplace_back(decode(value));
    mpfr_setsign(own.get(), own.get(), value.is_negative() ? 1 : 0, MPFR_RNDN);
  }
  return all;
}

// Whether the rule gives this for two huge numbers in place of each infinity.
bool is_limit(const FunctionRule& rule, std::span<const Value> operands, Value got) try {
  return std::ranges::all_of(std::array{1500, 1777}, [&](int exponent) {
    std::vector<Real> x = decoded(operands);
    for (Real& own : x) {
      if (mpfr_inf_p(own.get()) != 0) mpfr_set_si_2exp(own.get(), mpfr_sgn(own.get()), exponent, MPFR_RNDN);
    }
    const Real exact = exact_value(definition_of(*rule.function), x, *rule.format);
    return round_to(*rule.format, exact, Rounding::nearest_even, rule.overflow).value == got;
  });
} catch (const Undecided&) {
  return false;
}

}  // namespace

bool is_also_right(const FunctionRule& rule, std::span<const Value> operands, Value expected, Value got) {
  if (!rule.is_defined() || std::ranges::any_of(operands, &Value::is_nan)) return false;
  if (rule.is("relu") || rule.is("clamp")) {
    const bool is_empty =
        rule.is("clamp") && mpfr_greater_p(decode(operands[1]).get(), decode(operands[2]).get()) != 0;
    return (got.is_zero() && expected.is_zero()) ||
           (is_empty && (got == operands[1] || (got.is_zero() && operands[1].is_zero())));
  }
  return expected.is_nan() && std::ranges::any_of(operands, &Value::is_infinite) &&
         is_limit(rule, operands, got);
}

bool FunctionRule::is_arithmetic() const {
  return std::ranges::any_of(arithmetic_functions(), [&](const Function& own) { return &own == function; });
}

const std::vector<const Function*>& swept_functions() {
  static const std::vector<const Function*> all = [] {
    std::vector<const Function*> found;
    for (const Function& function : arithmetic_functions()) found.push_back(&function);
    // Min and max have families of their own.
    const Strings elsewhere{"sqrt", "abs", "fabs", "fmin", "fmax", "min", "max", "std::min", "std::max"};
    for (const Function& function : all_functions()) {
      if (!contains(elsewhere, function.name)) found.push_back(&function);
    }
    for (const Function& function : activations()) found.push_back(&function);
    return found;
  }();
  return all;
}

const Function* find_swept_function(std::string_view name) {
  if (name == "negate" || name == "fabs") name = name == "fabs" ? "abs" : "neg";
  const auto found = std::ranges::find(swept_functions(), name, &Function::name);
  return found == swept_functions().end() ? nullptr : *found;
}

std::string describe(const FunctionRule& rule) {
  std::string text = fmt::format("{}{}{}", rule.function->name,
                                 rule.function->compute == nullptr ? " in " : ".", rule.format->name);
  if (rule.rounding != Rounding::nearest_even) text += fmt::format(".{}", name_of(rule.rounding).modifier);
  return rule.overflow == Overflow::ieee ? text : text + ".sat";
}

Real exact_value(const FunctionRule& rule, std::span<const Value> operands) {
  if (rule.is_defined()) return exact_value(definition_of(*rule.function), decoded(operands), *rule.format);
  const std::vector<Real> x = decoded(operands);
  const RealOperands reals{x.front().get(), x[x.size() / 2].get(), x.back().get()};
  Real out(rule.format->precision() + 40);
  const int inexact = rule.function->compute(out.get(), reals, MPFR_RNDZ);
  // An exact sum of zero is negative only when rounding downward.
  if (inexact == 0 && mpfr_zero_p(out.get()) != 0 && rule.rounding == Rounding::downward)
    rule.function->compute(out.get(), reals, MPFR_RNDD);
  make_odd(out, inexact);
  return out;
}

Value evaluate(const FunctionRule& rule, std::span<const Value> operands) {
  return round_to(*rule.format, exact_value(rule, operands), rule.rounding, rule.overflow).value;
}

}  // namespace lastbit
