// Block quantizers, with a code in each byte. T is float or a 16-bit type.
#pragma once

#include "arithmetic.h"
#include "cast.h"

namespace lastbit {

namespace detail {

template <int ExponentBits, int FractionBits, u32 Largest>
struct element {
  static constexpr int fraction_bits = FractionBits;
  static constexpr int emin = 2 - (1 << (ExponentBits - 1));
  static constexpr int emax = static_cast<int>(Largest >> FractionBits) + emin - 1;
  static constexpr u32 sign = 1U << (ExponentBits + FractionBits);
  static constexpr u32 largest = Largest;
  static constexpr u32 largest_fraction = (Largest << (23 - FractionBits)) & 0x7fffffU;  // As an f32's.
};

// The nearest to a finite f32 over 2^shift, with ties to even. It saturates.
template <class Element>
LASTBIT_API unsigned char element_code(u32 x, int shift) {
  const u32 sign = x >> 31U == 0 ? 0 : Element::sign;
  int exponent = static_cast<int>(x >> 23U & 0xffU) - 127 - shift;
  u32 significand = x & 0x7fffffU;
  if ((x & 0x7f800000U) == 0) {
    if (significand == 0) return static_cast<unsigned char>(sign);
    for (++exponent; significand < 0x800000U; significand *= 2) --exponent;
  }
  significand |= 0x800000U;
  const int below = exponent < Element::emin ? Element::emin - exponent : 0;
  const int cut = 23 - Element::fraction_bits + below;
  if (cut > 24) return static_cast<unsigned char>(sign);
  const u32 steps = (significand + (1U << (cut - 1)) - 1 + (significand >> cut & 1U)) >> cut;
  const u32 code = steps + (static_cast<u32>(exponent + below - Element::emin) << Element::fraction_bits);
  return static_cast<unsigned char>(sign | (code < Element::largest ? code : Element::largest));
}

template <class T>
LASTBIT_API u32 largest_magnitude(const T* block, int length) {
  u32 largest = 0;
  for (int i = 0; i < length; ++i) {
    const u32 own = to_bits(cast<f32>(block[i])) & 0x7fffffffU;
    largest = own > largest ? own : largest;
  }
  return largest;
}

template <class Element, class T>
LASTBIT_API void divide_into(const T* block, int length, f32 scale, unsigned char* codes) {
  const bool is_usable = to_bits(scale) - 1 < 0x7f7fffffU;
  for (int i = 0; i < length; ++i)
    codes[i] = is_usable ? element_code<Element>(to_bits(lastbit::div(cast<f32>(block[i]), scale)), 0) : 0;
}

}  // namespace detail

using mxfp8 = detail::element<4, 3, 0x7e>;
using mxfp8_e5m2 = detail::element<5, 2, 0x7b>;
using mxfp6_e2m3 = detail::element<2, 3, 0x1f>;
using mxfp6_e3m2 = detail::element<3, 2, 0x1f>;
using mxfp4 = detail::element<2, 1, 0x7>;

enum class scale_rule : unsigned char { floor, ceil, rceil, even };

// 32 elements and an e8m0 scale. A NaN or an infinity gives the scale 255, and codes of 0.
template <class Element, scale_rule Rule = scale_rule::floor, class T>
LASTBIT_API void quantize_mx(const T* block, unsigned char* scale, unsigned char* codes) {
  const u32 largest = detail::largest_magnitude(block, 32);
  u32 carry = 0;
  if (Rule == scale_rule::ceil) carry = 0x7fffffU;
  if (Rule == scale_rule::rceil) carry = 0x7fffffU - Element::largest_fraction;
  if (Rule == scale_rule::even) carry = 0x400000U >> Element::fraction_bits;
  const int exponent = static_cast<int>((largest + carry) >> 23U) - Element::emax;
  const bool is_finite = largest < 0x7f800000U;
  *scale = static_cast<unsigned char>(is_finite ? (exponent < 0 ? 0 : exponent) : 255);
  for (int i = 0; i < 32; ++i)
    codes[i] = is_finite ? detail::element_code<Element>(to_bits(cast<f32>(block[i])), *scale - 127) : 0;
}

// 16 e2m1 elements and an e4m3fn scale, for a tensor whose own scale is 1. A NaN or an infinity gives a NaN
// scale.
template <class T>
LASTBIT_API void quantize_nvfp4(const T* block, unsigned char* scale, unsigned char* codes) {
  const u32 largest = detail::largest_magnitude(block, 16);
  *scale = largest < 0x7f800000U
               ? detail::element_code<mxfp8>(to_bits(lastbit::div(from_bits<f32>(largest), 6.0F)), 0)
               : 0x7f;
  detail::divide_into<mxfp4>(block, 16, cast<f32>(e4m3fn{*scale}), codes);
}

// 128 e4m3fn elements and an f32 scale, which is at least 2^-126, and is not finite if an element is not.
template <class T>
LASTBIT_API void quantize_fp8_128(const T* block, f32* scale, unsigned char* codes) {
  const u32 exact = to_bits(lastbit::div(from_bits<f32>(detail::largest_magnitude(block, 128)), 448.0F));
  *scale = from_bits<f32>(exact < 0x800000U ? 0x800000U : exact);
  detail::divide_into<mxfp8>(block, 128, *scale, codes);
}

}  // namespace lastbit
