#include "semantics/function_rule.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace lastbit {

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
  std::string text = fmt::format("{}.{}", rule.function->name, rule.format->name);
  if (rule.rounding != Rounding::nearest_even) text += fmt::format(".{}", name_of(rule.rounding).modifier);
  return rule.overflow == Overflow::ieee ? text : text + ".sat";
}

Real exact_value(const FunctionRule& rule, std::span<const Value> operands) {
  const Real a = decode(operands.front());
  Real b = operands.size() > 1 ? decode(operands[1]) : Real(MPFR_PREC_MIN);
  // copysign reads the sign of a NaN too.
  if (operands.size() > 1) mpfr_setsign(b.get(), b.get(), operands[1].is_negative() ? 1 : 0, MPFR_RNDN);
  const Real c = operands.size() > 2 ? decode(operands[2]) : Real(MPFR_PREC_MIN);
  Real out(rule.format->precision() + 40);
  const int inexact = rule.function->compute(out.get(), {a.get(), b.get(), c.get()}, MPFR_RNDZ);
  // An exact sum of zero is negative only when rounding downward.
  if (inexact == 0 && mpfr_zero_p(out.get()) != 0 && rule.rounding == Rounding::downward)
    rule.function->compute(out.get(), {a.get(), b.get(), c.get()}, MPFR_RNDD);
  make_odd(out, inexact);
  return out;
}

Value evaluate(const FunctionRule& rule, std::span<const Value> operands) {
  return round_to(*rule.format, exact_value(rule, operands), rule.rounding, rule.overflow).value;
}

}  // namespace lastbit
