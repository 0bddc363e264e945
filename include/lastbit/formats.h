// The number formats, the types that hold them, and their bits.
#pragma once

#include "platform.h"

// The vendors' types work if their headers are included, before or after this one.
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
struct hip_bfloat16;
struct __hip_bfloat16;
struct __hip_fp8_e4m3;
struct __hip_fp8_e5m2;
struct __hip_fp8_e4m3_fnuz;
struct __hip_fp8_e5m2_fnuz;

namespace lastbit {

using f64 = double;
using f32 = float;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;

namespace detail {

// Which encodings are not finite numbers.
enum class specials : unsigned char { ieee, all_ones_nan, minus_zero_nan };

template <class Bits, int FractionBits, int Bias, specials Specials = specials::ieee>
struct float_format {
  using bits = Bits;
  static constexpr bool is_integer = false;
  static constexpr bool has_infinity = Specials == specials::ieee;
  static constexpr bool has_minus_zero = Specials != specials::minus_zero_nan;
  static constexpr int fraction_bits = FractionBits;
  static constexpr int bias = Bias;
  static constexpr int least_exponent = 1 - Bias - FractionBits;
  static constexpr Bits sign = Bits{1} << ((8 * sizeof(Bits)) - 1);
  static constexpr Bits unit = Bits{1} << FractionBits;
  static constexpr Bits largest = sign - 1 - (has_infinity ? unit : (has_minus_zero ? 1 : 0));
  static constexpr int emax = static_cast<int>(largest >> FractionBits) - Bias;
  // The NaN that arithmetic and rounding give. It is the one that NVIDIA's instructions give.
  static constexpr Bits nan = has_minus_zero ? sign - 1 : sign;

  LASTBIT_API static constexpr Bits magnitude(Bits x) { return x & (sign - 1); }
  LASTBIT_API static constexpr bool is_nan(Bits x) {
    return has_infinity ? magnitude(x) > largest + 1 : (has_minus_zero ? magnitude(x) : x) == nan;
  }
  LASTBIT_API static constexpr bool is_infinite(Bits x) {
    return has_infinity && magnitude(x) == largest + 1;
  }
  LASTBIT_API static constexpr bool is_finite(Bits x) { return !is_nan(x) && !is_infinite(x); }
  LASTBIT_API static constexpr Bits with_sign(bool is_negative, Bits size) {
    return is_negative && (has_minus_zero || size != 0) ? size | sign : size;
  }
  // Where there is no infinity, that is the NaN.
  LASTBIT_API static constexpr Bits beyond_largest(bool is_negative) {
    return has_infinity ? with_sign(is_negative, largest + 1) : nan;
  }
};

template <class Bits, bool IsSigned>
struct integer_format {
  using bits = Bits;
  static constexpr bool is_integer = true;
  static constexpr Bits sign = IsSigned ? Bits{1} << ((8 * sizeof(Bits)) - 1) : 0;
  static constexpr Bits largest = sign - 1;
  static constexpr Bits nan = 0;
};

using f64_format = float_format<u64, 52, 1023>;
using f32_format = float_format<u32, 23, 127>;
using f16_format = float_format<unsigned short, 10, 15>;
using bf16_format = float_format<unsigned short, 7, 127>;
using e4m3fn_format = float_format<unsigned char, 3, 7, specials::all_ones_nan>;
using e5m2_format = float_format<unsigned char, 2, 15>;
using e4m3fnuz_format = float_format<unsigned char, 3, 8, specials::minus_zero_nan>;
using e5m2fnuz_format = float_format<unsigned char, 2, 16, specials::minus_zero_nan>;
using i32_format = integer_format<u32, true>;
using u32_format = integer_format<u32, false>;
using i64_format = integer_format<u64, true>;
using u64_format = integer_format<u64, false>;

template <class Format>
struct number {
  typename Format::bits bits;
};

template <class T>
struct holder {
  static_assert(sizeof(T) == 0, "lastbit knows no number format for this type");
};
template <class Format>
struct holder<number<Format>> {
  using format = Format;
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LASTBIT_FORMAT_OF(Type, ...) \
  template <>                        \
  struct holder<Type> {              \
    using format = __VA_ARGS__;      \
  };
// NOLINTEND(bugprone-macro-parentheses)
LASTBIT_FORMAT_OF(double, f64_format)
LASTBIT_FORMAT_OF(float, f32_format)
LASTBIT_FORMAT_OF(int, i32_format)
LASTBIT_FORMAT_OF(unsigned, u32_format)
LASTBIT_FORMAT_OF(long long, i64_format)
LASTBIT_FORMAT_OF(unsigned long long, u64_format)
LASTBIT_FORMAT_OF(long, choice<sizeof(long) == 8, i64_format, i32_format>::type)
LASTBIT_FORMAT_OF(unsigned long, choice<sizeof(long) == 8, u64_format, u32_format>::type)
LASTBIT_FORMAT_OF(__half, f16_format)
LASTBIT_FORMAT_OF(__nv_bfloat16, bf16_format)
LASTBIT_FORMAT_OF(__nv_fp8_e4m3, e4m3fn_format)
LASTBIT_FORMAT_OF(__nv_fp8_e5m2, e5m2_format)
LASTBIT_FORMAT_OF(hip_bfloat16, bf16_format)
LASTBIT_FORMAT_OF(__hip_bfloat16, bf16_format)
LASTBIT_FORMAT_OF(__hip_fp8_e4m3, e4m3fn_format)
LASTBIT_FORMAT_OF(__hip_fp8_e5m2, e5m2_format)
LASTBIT_FORMAT_OF(__hip_fp8_e4m3_fnuz, e4m3fnuz_format)
LASTBIT_FORMAT_OF(__hip_fp8_e5m2_fnuz, e5m2fnuz_format)
#if defined(__FLT16_MANT_DIG__) && !defined(__CUDACC__)
__extension__ using compiler_f16 = _Float16;
LASTBIT_FORMAT_OF(compiler_f16, f16_format)
#endif
#if !defined(__CUDACC__) && \
    (defined(__BFLT16_MANT_DIG__) || (__clang_major__ >= 17 && (LASTBIT_X86 || LASTBIT_AMDGCN)))
LASTBIT_FORMAT_OF(__bf16, bf16_format)
#endif
#undef LASTBIT_FORMAT_OF

template <class T>
using format_of = typename holder<T>::format;

}  // namespace detail

// Bits alone, for code without the vendors' headers.
using f16 = detail::number<detail::f16_format>;
using bf16 = detail::number<detail::bf16_format>;
using e4m3fn = detail::number<detail::e4m3fn_format>;
using e5m2 = detail::number<detail::e5m2_format>;
using e4m3fnuz = detail::number<detail::e4m3fnuz_format>;
using e5m2fnuz = detail::number<detail::e5m2fnuz_format>;

template <class T>
using bits_type = typename detail::format_of<T>::bits;

template <class T>
LASTBIT_API bits_type<T> to_bits(T x) {
  // Under fast-math, a compiler that saw where these bits came from could assume that they are no NaN's.
  const auto bits = detail::copy_as<bits_type<T>>(x);
  return LASTBIT_PTX != 0 ? bits : detail::opaque(bits);
}

template <class T>
LASTBIT_API T from_bits(bits_type<T> bits) {
  return detail::copy_as<T>(bits);
}

// It holds under fast-math too.
template <class T>
LASTBIT_API bool is_nan(T x) {
  return detail::format_of<T>::is_nan(detail::opaque(to_bits(x)));
}

// The distance from one to the next number above it.
template <class T>
LASTBIT_API T epsilon() {
  using format = detail::format_of<T>;
  return from_bits<T>(format::unit * (format::bias - format::fraction_bits));
}

}  // namespace lastbit
