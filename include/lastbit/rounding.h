// Conversion between any two formats, in integer arithmetic.
#pragma once

#include "formats.h"

namespace lastbit {

enum class rounding : unsigned char { nearest_even, toward_zero, upward, downward };

enum class overflow : unsigned char {
  ieee,      // As IEEE 754 has it, with NaN where the format has no infinity.
  saturate,  // Overflow and infinity give the largest finite value.
};

namespace detail {

// significand * 2^exponent
template <class Word>
struct parts {
  bool is_negative;
  Word significand;
  int exponent;
};

template <class Word, class Format>
LASTBIT_API parts<Word> parts_of(typename Format::bits x) {
  const bool is_negative = (x & Format::sign) != 0;
  if constexpr (Format::is_integer) {
    return {is_negative, is_negative ? typename Format::bits{0} - x : x, 0};
  } else {
    const int field = static_cast<int>(Format::magnitude(x) >> Format::fraction_bits);
    const int binades = field == 0 ? 0 : field - 1;
    return {is_negative, Format::magnitude(x) - (static_cast<Word>(binades) << Format::fraction_bits),
            Format::least_exponent + binades};
  }
}

template <rounding Mode>
LASTBIT_API constexpr bool rounds_away(bool is_negative) {
  return Mode == (is_negative ? rounding::downward : rounding::upward);
}

// x / 2^shift, rounded. x is not zero, and a left shift must fit.
template <rounding Mode, class Word>
LASTBIT_API Word shifted(bool is_negative, Word x, int shift) {
  constexpr int width = 8 * sizeof(Word);
  if (shift <= 0) return x << -shift;
  // Only a float's significand, which leaves the top bits clear, is ever shifted this far.
  if (shift >= width) shift = width - 1;
  const Word kept = x >> shift;
  const Word lost = x << (width - shift);
  if constexpr (Mode == rounding::nearest_even) {
    return kept + ((lost | (kept & 1U)) > Word{1} << (width - 1) ? 1 : 0);
  } else {
    return kept + (lost != 0 && rounds_away<Mode>(is_negative) ? 1 : 0);
  }
}

template <class To, rounding Mode, overflow Policy, class Word>
LASTBIT_API typename To::bits rounded(parts<Word> x) {
  using bits = typename To::bits;
  if constexpr (To::is_integer) {
    if (x.significand == 0) return 0;
    const Word limit = x.is_negative ? To::sign : To::largest;
    const bool is_huge = leading_bit(x.significand) + x.exponent >= static_cast<int>(8 * sizeof(bits));
    const Word size = is_huge ? limit : shifted<Mode>(x.is_negative, x.significand, -x.exponent);
    const auto kept = static_cast<bits>(size < limit ? size : limit);
    return x.is_negative ? bits{0} - kept : kept;
  } else {
    if (x.significand == 0) return To::with_sign(x.is_negative, 0);
    const int top = leading_bit(x.significand) + x.exponent;
    const int step =
        top - To::fraction_bits > To::least_exponent ? top - To::fraction_bits : To::least_exponent;
    const Word size = (static_cast<Word>(step - To::least_exponent) << To::fraction_bits) +
                      shifted<Mode>(x.is_negative, x.significand, step - x.exponent);
    if (top <= To::emax && size <= To::largest) return To::with_sign(x.is_negative, static_cast<bits>(size));
    const bool goes_on =
        Policy == overflow::ieee && (Mode == rounding::nearest_even || rounds_away<Mode>(x.is_negative));
    return goes_on ? To::beyond_largest(x.is_negative) : To::with_sign(x.is_negative, To::largest);
  }
}

template <class To, class From, rounding Mode, overflow Policy>
LASTBIT_API typename To::bits converted_in_software(typename From::bits x) {
  using word = typename choice<sizeof(typename To::bits) == 8 || sizeof x == 8, u64, u32>::type;
  if constexpr (!From::is_integer) {
    const bool is_negative = (x & From::sign) != 0;
    if (From::is_nan(x)) return To::nan;
    if (From::is_infinite(x)) {
      if constexpr (To::is_integer) {
        return is_negative ? To::sign : To::largest;
      } else {
        return Policy == overflow::ieee ? To::beyond_largest(is_negative)
                                        : To::with_sign(is_negative, To::largest);
      }
    }
  }
  return rounded<To, Mode, Policy>(parts_of<word, From>(x));
}

}  // namespace detail
}  // namespace lastbit
