// Rounding modes and overflow policies.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace lastbit {

enum class Rounding : std::uint8_t {
  nearest_even,
  toward_zero,
  upward,
  downward,
  nearest_away,
  // No id names the rest. Faulty conversions follow them.
  nearest_toward_zero,
  nearest_upward,
  away_from_zero,
  to_odd,
};

struct RoundingName {
  Rounding mode;
  std::string_view modifier;  // In an id; empty if no id names it.
  std::string_view words;
  bool is_nearest;
};

inline constexpr std::array<RoundingName, 9> rounding_names{{
    {Rounding::nearest_even, "rn", "to nearest, ties to even", true},
    {Rounding::toward_zero, "rz", "toward zero", false},
    {Rounding::upward, "ru", "upward", false},
    {Rounding::downward, "rd", "downward", false},
    {Rounding::nearest_away, "rna", "to nearest, ties away from zero", true},
    {Rounding::nearest_toward_zero, "", "to nearest, ties toward zero", true},
    {Rounding::nearest_upward, "", "to nearest, ties upward", true},
    {Rounding::away_from_zero, "", "away from zero", false},
    {Rounding::to_odd, "", "to odd", false},
}};

constexpr const RoundingName& name_of(Rounding mode) {
  return rounding_names.at(static_cast<unsigned>(mode));
}

enum class Overflow : std::uint8_t {
  ieee,             // IEEE 754-2019 section 7.4, with NaN where the format has no infinity.
  saturate,         // Overflow and infinity give the largest finite value.
  saturate_finite,  // Overflow gives the largest finite value; infinity is treated as under `ieee`.
};

}  // namespace lastbit
