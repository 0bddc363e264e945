// Number formats as data, and bit patterns that know their format.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include "support/sendable.h"

namespace lastbit {

// Which encodings are not finite numbers.
enum class Specials : std::uint8_t {
  ieee,            // The top exponent holds infinity and the NaNs.
  all_ones_nan,    // No infinity; the all-ones magnitude is NaN (OCP e4m3fn, e8m0).
  minus_zero_nan,  // No infinity and no -0; the encoding of -0 is NaN (the fnuz formats).
  none,            // Every encoding is finite (OCP MX fp6 and fp4, and the integers).
};

struct Format {
  std::string_view name;
  int exponent_bits;  // Zero for an integer.
  int fraction_bits;  // For an integer, the bits other than the sign.
  int bias;
  Specials specials;
  bool is_signed = true;
  int padding = 0;  // Zero bits below the fraction: tf32 is held in 32 bits.

  [[nodiscard]] constexpr bool is_integer() const { return exponent_bits == 0; }
  [[nodiscard]] constexpr bool has_infinity() const { return specials == Specials::ieee; }
  [[nodiscard]] constexpr bool has_nan() const { return specials != Specials::none; }
  // A format of bare exponents (e8m0) has no zero and no subnormals.
  [[nodiscard]] constexpr bool has_zero() const { return fraction_bits > 0; }
  [[nodiscard]] constexpr bool has_minus_zero() const {
    return !is_integer() && is_signed && specials != Specials::minus_zero_nan;
  }
  [[nodiscard]] constexpr int precision() const { return fraction_bits + 1; }
  [[nodiscard]] constexpr int significant_bits() const {
    return exponent_bits + fraction_bits + (is_signed ? 1 : 0);
  }
  [[nodiscard]] constexpr int width() const { return significant_bits() + padding; }
  [[nodiscard]] constexpr int bytes() const { return (width() + 7) / 8; }
  [[nodiscard]] constexpr std::uint64_t mask() const { return ~std::uint64_t{0} >> (64 - width()); }
  [[nodiscard]] constexpr std::uint64_t sign_bit() const {
    return is_signed ? std::uint64_t{1} << (width() - 1) : 0;
  }
  [[nodiscard]] constexpr std::uint64_t quiet_bit() const {
    return specials == Specials::ieee ? std::uint64_t{1} << (padding + fraction_bits - 1) : 0;
  }
  // The exponents of the least normal number, the least positive number and the largest finite one.
  [[nodiscard]] constexpr int emin() const { return (has_zero() ? 1 : 0) - bias; }
  [[nodiscard]] constexpr int least_exponent() const { return is_integer() ? 0 : emin() - fraction_bits; }
  [[nodiscard]] int emax() const;

  bool operator==(const Format& other) const { return name == other.name; }
};

namespace formats {
inline constexpr Format f64{"f64", 11, 52, 1023, Specials::ieee};
inline constexpr Format f32{"f32", 8, 23, 127, Specials::ieee};
inline constexpr Format tf32{"tf32", 8, 10, 127, Specials::ieee, true, 13};
inline constexpr Format f16{"f16", 5, 10, 15, Specials::ieee};
inline constexpr Format bf16{"bf16", 8, 7, 127, Specials::ieee};
inline constexpr Format e4m3fn{"e4m3fn", 4, 3, 7, Specials::all_ones_nan};
inline constexpr Format e5m2{"e5m2", 5, 2, 15, Specials::ieee};
inline constexpr Format e4m3fnuz{"e4m3fnuz", 4, 3, 8, Specials::minus_zero_nan};
inline constexpr Format e5m2fnuz{"e5m2fnuz", 5, 2, 16, Specials::minus_zero_nan};
inline constexpr Format e2m3{"e2m3", 2, 3, 1, Specials::none};
inline constexpr Format e3m2{"e3m2", 3, 2, 3, Specials::none};
inline constexpr Format e2m1{"e2m1", 2, 1, 1, Specials::none};
inline constexpr Format e8m0{"e8m0", 8, 0, 127, Specials::all_ones_nan, false};
inline constexpr Format i32{"i32", 0, 31, 0, Specials::none};
inline constexpr Format u32{"u32", 0, 32, 0, Specials::none, false};
inline constexpr Format i64{"i64", 0, 63, 0, Specials::none};
inline constexpr Format u64{"u64", 0, 64, 0, Specials::none, false};
}  // namespace formats

std::span<const Format* const> all_formats();
// Null if there is none of that name.
const Format* find_format(std::string_view name);

// One encoding in one format.
struct Value {
  const Format* format = &formats::f32;
  std::uint64_t bits = 0;

  [[nodiscard]] bool is_nan() const;
  [[nodiscard]] bool is_signalling() const;
  [[nodiscard]] bool is_infinite() const;
  [[nodiscard]] bool is_zero() const;
  [[nodiscard]] bool is_subnormal() const;
  [[nodiscard]] bool is_negative() const { return (bits & format->sign_bit()) != 0; }
  // A floating-point encoding without its sign and padding.
  [[nodiscard]] std::uint64_t magnitude() const { return (bits & ~format->sign_bit()) >> format->padding; }

  bool operator==(const Value& other) const { return *format == *other.format && bits == other.bits; }
};

// Each gives the nearest thing that the format has: +0 for a missing -0, the least value for a missing zero.
Value zero(const Format& format, bool negative = false);
Value largest(const Format& format, bool negative = false);
// The format must have one.
Value infinity(const Format& format, bool negative = false);
Value quiet_nan(const Format& format, bool negative = false);
Value one(const Format& format);

// "0x3f800000": lower case, at the format's full width.
std::string bits_text(Value value);
// "0x1p+0", "-inf", "snan"; an integer in decimal.
std::string number_text(Value value);
// "0x3fc00000 (0x1.8p+0 = 1.5)".
std::string full_text(Value value);

LASTBIT_SENT_AS_TEXT(const Format*, item == nullptr ? "" : item->name, find_format(text))

}  // namespace lastbit
