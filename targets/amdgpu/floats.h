// The three floating-point formats of a register, by their bits. All of it is free of branches, so that a
// loop over lanes vectorises.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <type_traits>

#include "targets/amdgpu/wave.h"

namespace lastbit::amdgpu {

// An f16 in the low half of a word, of which the rest is zero.
enum class Half : U32 {};

template <class T>
struct Layout {
  using Bits = std::conditional_t<std::is_same_v<T, double>, U64, U32>;
  static constexpr int width = std::is_same_v<T, Half> ? 16 : 8 * sizeof(T);
  static constexpr int fraction = width == 16 ? 10 : (width == 32 ? 23 : 52);
  static constexpr int bias = (1 << (width - fraction - 2)) - 1;
  static constexpr Bits sign = Bits{1} << (width - 1);
  static constexpr Bits least_normal = Bits{1} << fraction;
  static constexpr Bits infinity = sign - least_normal;
  static constexpr Bits quiet = least_normal / 2;
  static constexpr Bits one = Bits{bias} << fraction;
  // What the manuals give for 0/0 and the root of a negative number.
  static constexpr Bits invalid = sign | infinity | quiet;
};

template <class T>
using Bits = typename Layout<T>::Bits;

template <class T>
Bits<T> bits_of(T x) {
  return std::bit_cast<Bits<T>>(x);
}
template <class T>
T from_bits(Bits<T> bits) {
  return std::bit_cast<T>(bits);
}

// `condition ? a : b`, which GCC would often compile to a branch.
template <class T>
T choose(bool condition, T a, T b) {
  using Word = std::conditional_t<sizeof(T) == 8, U64, U32>;
  const auto x = std::bit_cast<Word>(a);
  const auto y = std::bit_cast<Word>(b);
  return std::bit_cast<T>(static_cast<Word>(y ^ ((x ^ y) & -Word{condition})));
}

// Signed, since vector units compare that way.
template <class T>
auto magnitude(T x) {
  return static_cast<std::make_signed_t<Bits<T>>>(bits_of(x) & (Layout<T>::sign - 1));
}
template <class T>
bool is_below(T x, Bits<T> limit) {
  return magnitude(x) < static_cast<decltype(magnitude(x))>(limit);
}
template <class T>
bool is_nan(T x) {
  return !is_below(x, Layout<T>::infinity + 1);
}
template <class T>
bool is_signalling(T x) {
  return is_nan(x) & is_below(x, Layout<T>::infinity | Layout<T>::quiet);
}
template <class T>
bool is_finite(T x) {
  return is_below(x, Layout<T>::infinity);
}
template <class T>
int exponent_field(T x) {
  return static_cast<int>(magnitude(x) >> Layout<T>::fraction);
}
template <class T>
T quieted(T x) {
  return from_bits<T>(bits_of(x) | Layout<T>::quiet);
}
template <class T>
T flushed(T x) {
  return choose(is_below(x, Layout<T>::least_normal), from_bits<T>(bits_of(x) & Layout<T>::sign), x);
}

// Rises with the number, and puts -0 below +0.
template <class T>
auto rank(T x) {
  return choose((bits_of(x) & Layout<T>::sign) != 0, ~magnitude(x), magnitude(x));
}

// Exact. A NaN keeps its payload, and a signalling one stays so.
inline float value_of(Half x) {
  const auto size = static_cast<U32>(magnitude(x));
  const U32 normal = (size << 13U) + choose(is_finite(x), 112U << 23U, 224U << 23U);
  const U32 subnormal = bits_of(static_cast<float>(static_cast<I32>(size)) * 0x1p-24F);
  return from_bits<float>(choose(is_below(x, 0x400), subnormal, normal) | (bits_of(x) & 0x8000U) << 16U);
}
inline float value_of(float x) { return x; }
inline double value_of(double x) { return x; }

// The magnitude of x, which is finite or infinite, rounded to nearest-even in a narrower format with no upper
// limit.
template <int fraction, int bias>
U32 rounded_magnitude(float x) {
  constexpr U32 dropped = 23 - fraction;
  constexpr U32 rebias = (127U - bias) << 23U;
  const auto size = static_cast<U32>(magnitude(x));
  const U32 normal = (size - rebias + ((1U << (dropped - 1)) - 1) + (size >> dropped & 1U)) >> dropped;
  // Adding this leaves the least subnormal as the last place, so the host's adder does the rounding.
  constexpr U32 large = (127U + 24 - bias - fraction) << 23U;
  const U32 subnormal = bits_of(from_bits<float>(size) + from_bits<float>(large)) - large;
  return choose(is_below(x, rebias + (1U << 23U)), subnormal, normal);
}

inline Half narrowed(float x) {
  const U32 number = std::min(rounded_magnitude<10, 15>(x), 0x7c00U);
  const U32 nan = 0x7e00U | (bits_of(x) >> 13U & 0x3ffU);
  return from_bits<Half>(choose(is_nan(x), nan, number) | (bits_of(x) >> 16U & 0x8000U));
}

template <class T>
T rounded(decltype(value_of(T{})) x) {
  if constexpr (std::is_same_v<T, Half>) {
    return narrowed(x);
  } else {
    return x;
  }
}

// The result of arithmetic, unless an operand is a NaN: then the first such, quieted under the IEEE bit.
template <class T, class... More>
T or_nan(const Rules& rules, T result, T first, More... more) {
  if constexpr (sizeof...(More) == 0) {
    result = choose(is_nan(result), from_bits<T>(Layout<T>::invalid), result);
  } else {
    result = or_nan(rules, result, more...);
  }
  const Bits<T> quiet = choose(rules.quiets != 0, Layout<T>::quiet, Bits<T>{0});
  return choose(is_nan(first), from_bits<T>(bits_of(first) | quiet), result);
}

// a + b, with its last bit set if that is inexact, so that a later rounding to fewer bits is the only one.
template <class Wide, class Word>
Wide sum_rounded_to_odd(Wide a, Wide b) {
  const Wide sum = a + b;
  const Wide part = sum - a;
  const Wide error = (a - (sum - part)) + (b - part);
  const bool is_inexact = (error < 0) | (error > 0);
  const bool overshot = is_inexact & ((error < 0) != (sum < 0));
  return std::bit_cast<Wide>(
      static_cast<Word>((std::bit_cast<Word>(sum) - Word{overshot}) | Word{is_inexact}));
}

inline Half fused(Half a, Half b, Half c) {
  return narrowed(sum_rounded_to_odd<float, U32>(value_of(a) * value_of(b), value_of(c)));
}
inline float fused(float a, float b, float c) { return std::fma(a, b, c); }
inline double fused(double a, double b, double c) { return std::fma(a, b, c); }

}  // namespace lastbit::amdgpu
