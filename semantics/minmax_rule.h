// The min/max families: what each does with a NaN and with two zeros.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "semantics/format.h"

namespace lastbit {

struct MinMaxFamily {
  std::string_view min_name;
  std::string_view max_name;
  std::string_view source;
  bool quiet_nan_wins;  // Against a number.
  bool signalling_nan_wins;
  bool orders_zeros;  // -0 < +0. Otherwise either zero is right.
};

// A family stands before any weaker one that it implies.
inline constexpr std::array<MinMaxFamily, 4> minmax_families{{
    {"minimum", "maximum", "IEEE 754-2019", true, true, true},
    {"minimum_number", "maximum_number", "IEEE 754-2019", false, false, true},
    {"minnum", "maxnum", "IEEE 754-2008", false, true, false},
    {"fmin", "fmax", "OpenCL", false, false, false},
}};

struct MinMaxRule {
  const MinMaxFamily* family = &minmax_families.back();
  bool is_max = false;
  const Format* format = &formats::f32;

  [[nodiscard]] std::string_view name() const { return is_max ? family->max_name : family->min_name; }
  bool operator==(const MinMaxRule&) const = default;
};

// One right answer: the first NaN quieted, and zeros ordered.
Value evaluate(const MinMaxRule& rule, Value a, Value b);
// Whether `got` is any of the right answers.
bool acceptable(const MinMaxRule& rule, Value a, Value b, Value got);

// The rule's id.
std::string describe(const MinMaxRule& rule);

}  // namespace lastbit
