// What `check --against` holds a function to: the bits of another.
#pragma once

#include <optional>
#include <string>

#include "semantics/format.h"

namespace lastbit {

struct ComparisonRule {
  const Format* in = &formats::f32;
  const Format* out = &formats::f32;
  int operands = 1;

  bool operator==(const ComparisonRule&) const = default;
};

// The format of each operand, and then that of the result: "same.f32.f32.f16".
std::string describe(const ComparisonRule& rule);
std::optional<ComparisonRule> parse_comparison(std::string_view id);

// For 1, 2, 4 or 8 bytes whose meaning is not known. Null for another size.
const Format* raw_format(int bytes);

}  // namespace lastbit
