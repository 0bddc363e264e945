// Arithmetic in which each operation is rounded once, to nearest, in the operands' own format.
#pragma once

#include "arithmetic_instructions.h"
#include "cast.h"

namespace lastbit {
namespace detail {

// The sum of two f64s, rounded to odd, by Knuth's two-sum. It rounds again as the exact sum would.
LASTBIT_API u64 odd_sum(u64 a, u64 b) {
  using add = instruction<f64_format, operation::add>;
  using sub = instruction<f64_format, operation::sub>;
  const u64 sum = add::run(a, b, 0);
  const u64 part = sub::run(sum, a, 0);
  const u64 rest = add::run(sub::run(a, sub::run(sum, part, 0), 0), sub::run(b, part, 0), 0);
  if (f64_format::magnitude(rest) == 0 || !f64_format::is_finite(sum)) return sum;
  return (sum - ((sum ^ rest) >> 63U)) | 1U;
}

// Exact, for a format narrower than f64.
template <class Format>
LASTBIT_API u64 wide_product(typename Format::bits a, typename Format::bits b) {
  return instruction<f64_format, operation::mul>::run(converted<f64_format, Format>(a),
                                                      converted<f64_format, Format>(b), 0);
}

template <class Format, operation Operation>
LASTBIT_API typename Format::bits computed(typename Format::bits a, typename Format::bits b,
                                           typename Format::bits c = 0) {
  static_assert(!Format::is_integer, "lastbit's arithmetic is for floating-point types");
  if constexpr (instruction<Format, Operation>::exists) {
    const typename Format::bits y = instruction<Format, Operation>::run(a, b, c);
    return !instruction<Format, Operation>::gives_our_nan && holds_nan<Format>(y) ? Format::nan : y;
  } else if constexpr (Operation == operation::fma) {
    return converted<Format, f64_format>(
        odd_sum(wide_product<Format>(a, b), converted<f64_format, Format>(c)));
  } else {
    // f32 has over twice their precision, so rounding there first changes nothing.
    return converted<Format, f32_format>(instruction<f32_format, Operation>::run(
        converted<f32_format, Format>(a), converted<f32_format, Format>(b), 0));
  }
}

template <operation Operation, class T, class... More>
LASTBIT_API T result_of(T a, More... more) {
  return from_bits<T>(computed<format_of<T>, Operation>(to_bits(a), to_bits(more)...));
}

}  // namespace detail

template <class T>
LASTBIT_API T add(T a, T b) {
  return detail::result_of<detail::operation::add>(a, b);
}

template <class T>
LASTBIT_API T sub(T a, T b) {
  return detail::result_of<detail::operation::sub>(a, b);
}

template <class T>
LASTBIT_API T mul(T a, T b) {
  return detail::result_of<detail::operation::mul>(a, b);
}

template <class T>
LASTBIT_API T div(T a, T b) {
  return detail::result_of<detail::operation::div>(a, b);
}

// a*b + c
template <class T>
LASTBIT_API T fma(T a, T b, T c) {
  return detail::result_of<detail::operation::fma>(a, b, c);
}

// (a + b) + c, rounded after each.
template <class T>
LASTBIT_API T add(T a, T b, T c) {
  return lastbit::add(lastbit::add(a, b), c);
}

// (a * b) * c, rounded after each.
template <class T>
LASTBIT_API T mul(T a, T b, T c) {
  return lastbit::mul(lastbit::mul(a, b), c);
}

// These two touch only the sign, even of a NaN.
template <class T>
LASTBIT_API T abs(T x) {
  using format = detail::format_of<T>;
  const bits_type<T> bits = detail::opaque(to_bits(x));
  return from_bits<T>(
      !format::has_minus_zero && bits == format::nan ? bits : detail::opaque(format::magnitude(bits)));
}

template <class T>
LASTBIT_API T neg(T x) {
  using format = detail::format_of<T>;
  const bits_type<T> bits = detail::opaque(to_bits(x));
  return from_bits<T>(!format::has_minus_zero && format::magnitude(bits) == 0
                          ? bits
                          : detail::opaque<bits_type<T>>(bits ^ format::sign));
}

}  // namespace lastbit
