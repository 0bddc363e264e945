// What arithmetic or a math function should give: its exact value, rounded once.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "semantics/operations.h"
#include "semantics/reference.h"

namespace lastbit {

struct FunctionRule {
  const Function* function = nullptr;
  const Format* format = &formats::f32;
  Rounding rounding = Rounding::nearest_even;
  Overflow overflow = Overflow::ieee;

  // Whether it is one of add, sub, mul, div, sqrt, fma, abs and neg.
  [[nodiscard]] bool is_arithmetic() const;
  [[nodiscard]] bool is_defined() const { return !function->expression.empty(); }
  [[nodiscard]] bool is(std::string_view name) const { return function->name == name; }

  bool operator==(const FunctionRule&) const = default;
};

// The functions that an id can name, arithmetic first.
const std::vector<const Function*>& swept_functions();
// Null if there is none. It also takes "negate" and "fabs".
const Function* find_swept_function(std::string_view name);

std::string describe(const FunctionRule& rule);

// Rounded to odd, 40 bits beyond the format, so that it rounds again as the exact value would.
Real exact_value(const FunctionRule& rule, std::span<const Value> operands);
Value evaluate(const FunctionRule& rule, std::span<const Value> operands);
// Where nothing fixes the answer: an expression that is inf/inf may give its limit, relu and clamp either
// zero, and clamp either bound if they are in the wrong order. An operand is then infinite or zero, or it is
// a clamp.
bool is_also_right(const FunctionRule& rule, std::span<const Value> operands, Value expected, Value got);

}  // namespace lastbit
