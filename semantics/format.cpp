#include "semantics/format.h"

#include <fmt/core.h>

#include <array>

#include "semantics/reference.h"
#include "support/text.h"

namespace lastbit {
namespace {

using namespace formats;

constexpr std::array table{&f64,  &f32,  &tf32, &f16,  &bf16, &e4m3fn, &e5m2, &e4m3fnuz, &e5m2fnuz,
                           &e2m3, &e3m2, &e2m1, &e8m0, &i32,  &u32,    &i64,  &u64};

std::uint64_t all_ones(const Format& format) {
  return (std::uint64_t{1} << (format.exponent_bits + format.fraction_bits)) - 1;
}

std::uint64_t top_exponent(const Format& format) {
  return all_ones(format) >> format.fraction_bits << format.fraction_bits;
}

Value with_sign(const Format& format, bool negative, std::uint64_t magnitude) {
  return {&format, (negative ? format.sign_bit() : 0) | magnitude << format.padding};
}

}  // namespace

int Format::emax() const {
  if (is_integer()) return width() - 1;
  return static_cast<int>(largest(*this).magnitude() >> fraction_bits) - bias;
}

std::span<const Format* const> all_formats() { return table; }

const Format* find_format(std::string_view name) {
  for (const Format* format : table) {
    if (format->name == name) return format;
  }
  return nullptr;
}

bool Value::is_nan() const {
  switch (format->specials) {
    case Specials::ieee: return magnitude() > top_exponent(*format);
    case Specials::all_ones_nan: return magnitude() == all_ones(*format);
    case Specials::minus_zero_nan: return bits == format->sign_bit();
    case Specials::none: break;
  }
  return false;
}

bool Value::is_signalling() const {
  return format->specials == Specials::ieee && is_nan() && (bits & format->quiet_bit()) == 0;
}

bool Value::is_infinite() const { return format->has_infinity() && magnitude() == top_exponent(*format); }

bool Value::is_zero() const {
  return format->has_zero() && (bits == 0 || (format->has_minus_zero() && bits == format->sign_bit()));
}

bool Value::is_subnormal() const {
  return !format->is_integer() && magnitude() != 0 && magnitude() >> format->fraction_bits == 0;
}

Value zero(const Format& format, bool negative) {
  return with_sign(format, negative && format.has_minus_zero(), 0);
}

Value largest(const Format& format, bool negative) {
  if (format.is_integer())
    return {&format, negative ? format.sign_bit() : format.mask() & ~format.sign_bit()};
  if (format.specials == Specials::ieee) return with_sign(format, negative, top_exponent(format) - 1);
  return with_sign(format, negative, all_ones(format) - (format.specials == Specials::all_ones_nan ? 1 : 0));
}

Value infinity(const Format& format, bool negative) {
  return with_sign(format, negative, top_exponent(format));
}

Value quiet_nan(const Format& format, bool negative) {
  if (format.specials == Specials::minus_zero_nan) return {&format, format.sign_bit()};
  if (format.specials == Specials::all_ones_nan) return with_sign(format, negative, all_ones(format));
  return {&format, infinity(format, negative).bits | format.quiet_bit()};
}

Value one(const Format& format) {
  if (format.is_integer()) return {&format, 1};
  return with_sign(format, false, static_cast<std::uint64_t>(format.bias) << format.fraction_bits);
}

std::string bits_text(Value value) {
  return fmt::format("0x{:0{}x}", value.bits, (value.format->width() + 3) / 4);
}

std::string number_text(Value value) {
  const Format& format = *value.format;
  const std::string sign = value.is_negative() ? "-" : "";
  if (format.is_integer()) {
    return sign + std::to_string(value.is_negative() ? -value.bits & format.mask() : value.bits);
  }
  if (value.is_nan()) return (format.has_minus_zero() ? sign : "") + (value.is_signalling() ? "snan" : "nan");
  if (value.bits > format.mask() || value.bits % (std::uint64_t{1} << format.padding) != 0) {
    return fmt::format("not a valid {}", format.name);
  }
  if (value.is_infinite()) return sign + "inf";
  // Every format's values are doubles.
  return fmt::format("{:a}", mpfr_get_d(decode(value).get(), MPFR_RNDN));
}

std::string full_text(Value value) {
  std::string number = number_text(value);
  if (value.is_zero() && !value.format->is_integer()) number = value.is_negative() ? "-0" : "+0";
  if (contains(number, "0x")) {
    const double exact = mpfr_get_d(decode(value).get(), MPFR_RNDN);
    // The fewest digits that identify it. Every narrower format's values are floats.
    number += *value.format == formats::f64 ? fmt::format(" = {}", exact)
                                            : fmt::format(" = {}", static_cast<float>(exact));
  }
  return fmt::format("{} ({})", bits_text(value), number);
}

}  // namespace lastbit
