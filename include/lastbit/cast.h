// Conversion between any two number types, rounded once.
#pragma once

#include "cast_instructions.h"

namespace lastbit {
namespace detail {

template <class Format>
LASTBIT_API bool holds_nan(typename Format::bits x) {
#if LASTBIT_PTX
  u32 found = 0;
  if constexpr (sizeof x == 8)
    asm("{ .reg .pred p; setp.nan.f64 p, %1, %1; selp.u32 %0, 1, 0, p; }" : "=r"(found) : "l"(x));
  if constexpr (sizeof x == 4)
    asm("{ .reg .pred p; setp.nan.f32 p, %1, %1; selp.u32 %0, 1, 0, p; }" : "=r"(found) : "r"(x));
  if constexpr (sizeof x >= 4) return found != 0;
#endif
  return Format::is_nan(x);
}

template <class Format, overflow Policy>
LASTBIT_API typename Format::bits with_policy(typename Format::bits x) {
  if constexpr (Policy == overflow::saturate && !Format::is_integer) {
    return Format::is_infinite(x) ? x - 1 : x;
  } else {
    return x;
  }
}

// Whether rounding to nearest takes it past the largest value of a narrower format.
template <class To, class From>
LASTBIT_API bool overflows(typename From::bits x) {
  constexpr int extra = From::fraction_bits - To::fraction_bits;
  constexpr u32 tie = ((To::largest + ((From::bias - To::bias) * To::unit)) << extra) + (1U << (extra - 1));
  return From::magnitude(x) + (To::largest & 1U) > tie && !From::is_nan(x);
}

template <class To, class From, rounding Mode, overflow Policy>
LASTBIT_API typename To::bits converted_by_instruction(typename From::bits x) {
  using instruction = cast_instruction<To, From, Mode>;
  const typename To::bits y = instruction::run(x);
  if constexpr (sizeof y == 1) {
    return Policy == overflow::ieee && overflows<To, From>(x) ? To::beyond_largest((x & From::sign) != 0) : y;
  } else if constexpr (From::is_integer || instruction::gives_our_nan || is_same<To, f64_format>) {
    return with_policy<To, Policy>(y);
  } else {
    return holds_nan<From>(x) ? To::nan : with_policy<To, Policy>(y);
  }
}

// A NaN keeps all its bits.
LASTBIT_API u32 widened_bf16(unsigned short x) {
#if LASTBIT_PTX >= 900
  f32 y;
  asm("cvt.f32.bf16 %0, %1;" : "=f"(y) : "h"(x));
  return to_bits(y);
#else
  return u32{x} << 16U;
#endif
}

// Whether one format holds every value of the other.
template <class Wide, class Narrow>
LASTBIT_API constexpr bool holds_all() {
  if constexpr (Wide::is_integer || Narrow::is_integer) {
    return false;
  } else {
    return Wide::fraction_bits > Narrow::fraction_bits && Wide::emax >= Narrow::emax &&
           Wide::least_exponent <= Narrow::least_exponent;
  }
}

template <class To, class From, rounding Mode = rounding::nearest_even, overflow Policy = overflow::ieee>
LASTBIT_API typename To::bits converted(typename From::bits x) {
  constexpr rounding nearest = rounding::nearest_even;
  if constexpr (is_same<To, From>) {
    return with_policy<To, Policy>(x);
  } else if constexpr (Mode != nearest && holds_all<To, From>()) {
    return converted<To, From, nearest, Policy>(x);
  } else if constexpr (is_same<To, f32_format> && is_same<From, bf16_format>) {
    return with_policy<To, Policy>(widened_bf16(x));
  } else if constexpr (cast_instruction<To, From, Mode>::exists) {
    return converted_by_instruction<To, From, Mode, Policy>(x);
  } else if constexpr (sizeof x == 1 && cast_instruction<f16_format, From, nearest>::exists) {
    return converted<To, f16_format, Mode, Policy>(converted<f16_format, From>(x));
  } else if constexpr ((sizeof x == 2 || (sizeof x == 1 && is_same<To, f64_format>)) &&
                       cast_instruction<To, f32_format, Mode>::exists) {
    return converted<To, f32_format, Mode, Policy>(converted<f32_format, From>(x));
  } else if constexpr (is_same<From, f64_format> && sizeof(typename To::bits) == 1 &&
                       cast_instruction<To, f32_format, Mode>::exists) {
    // Rounded to odd in f32, it rounds again as it would have at once.
    const u32 odd = cast_instruction<f32_format, From, rounding::toward_zero>::run(x) |
                    (static_cast<u32>(x) << 3U != 0 ? 1 : 0);
    return converted<To, f32_format, Mode, Policy>(odd);
  } else {
    return converted_in_software<To, From, Mode, Policy>(x);
  }
}

}  // namespace detail

// It rounds to nearest unless told otherwise, and that goes for integers too. An integer result always
// saturates, and is 0 for a NaN.
template <class To, rounding Mode = rounding::nearest_even, overflow Policy = overflow::ieee, class From>
LASTBIT_API To cast(From x) {
  return from_bits<To>(
      detail::converted<detail::format_of<To>, detail::format_of<From>, Mode, Policy>(to_bits(x)));
}

}  // namespace lastbit
