// A sum that is exact until it is read, so that the order of its terms cannot matter.
#pragma once

#include "rounding.h"

namespace lastbit {

// It holds 2^31 - 1 terms, in 88 bytes for f32 and 544 for f64. All zero bytes are an empty sum, so `{}` or a
// memset makes one, and it can live in shared memory.
template <class T>
class exact_sum {
 public:
  LASTBIT_API void add(T term) { put<false>(term); }
  // Any number of threads may call it at once.
  LASTBIT_API void atomic_add(T term) { put<true>(term); }

  LASTBIT_API void add(const exact_sum& other) { merge<false>(other); }
  LASTBIT_API void atomic_add(const exact_sum& other) { merge<true>(other); }

  // Rounded once. A sum of zero is +0.
  template <class To = T, rounding Mode = rounding::nearest_even>
  [[nodiscard]] LASTBIT_API To value() const {
    using to = detail::format_of<To>;
    if (words_[plus] != 0 || words_[minus] != 0)
      return from_bits<To>(words_[plus] != 0 && words_[minus] != 0 ? to::nan
                                                                   : to::beyond_largest(words_[minus] != 0));
    i64 carry = 0;
    for (int i = 0; i < digits; ++i) carry = (static_cast<i64>(words_[i]) + carry) >> 32;
    const bool is_negative = carry < 0;
    // The leading 61 bits of the magnitude, and in the last of them whether any follow.
    detail::parts<u64> top{is_negative, 0, format::least_exponent};
    carry = 0;
    for (int i = 0; i <= digits; ++i) {
      const u64 word = i < digits ? words_[i] : 0;
      carry += static_cast<i64>(is_negative ? 0 - word : word);
      prepend(top, static_cast<u32>(carry), format::least_exponent + (32 * i));
      carry >>= 32;
    }
    return from_bits<To>(detail::rounded<to, Mode, overflow::ieee>(top));
  }

 private:
  using format = detail::format_of<T>;
  // Digits of 32 bits, each in a word with room for its carries. Two more words count infinities; a NaN is
  // both.
  static constexpr int digits =
      ((format::emax - format::fraction_bits - format::least_exponent) / 32) + (sizeof(T) == 8 ? 3 : 2);
  static constexpr int plus = digits;
  static constexpr int minus = digits + 1;

  LASTBIT_API static void prepend(detail::parts<u64>& top, u32 digit, int exponent) {
    if (digit == 0) return;
    const int excess = detail::leading_bit(digit) + exponent - top.exponent - 60;
    if (excess > 0) {
      const u64 kept = excess < 64 ? top.significand >> excess : 0;
      top.significand = kept | ((excess < 64 ? kept << excess : 0) != top.significand ? 1 : 0);
      top.exponent += excess;
    }
    top.significand |= u64{digit} << (exponent - top.exponent);
  }

  template <bool IsAtomic>
  LASTBIT_API void bump(int index, u64 amount) {
    if (amount == 0) return;
    if constexpr (!IsAtomic) {
      words_[index] += amount;
    } else {
#if LASTBIT_PTX
      atomicAdd(&words_[index], amount);
#else
      __atomic_fetch_add(&words_[index], amount, __ATOMIC_RELAXED);
#endif
    }
  }

  template <bool IsAtomic>
  LASTBIT_API void put(T term) {
    const bits_type<T> bits = to_bits(term);
    const detail::parts<u64> x = detail::parts_of<u64, format>(bits);
    if (!format::is_finite(bits)) {
      bump<IsAtomic>(plus, format::is_nan(bits) || !x.is_negative ? 1 : 0);
      bump<IsAtomic>(minus, format::is_nan(bits) || x.is_negative ? 1 : 0);
      return;
    }
    const int place = x.exponent - format::least_exponent;
    const u64 high = x.significand >> (32 - (place % 32));
    const u64 pieces[] = {static_cast<u32>(x.significand << (place % 32)), static_cast<u32>(high),
                          high >> 32U};
    for (int i = 0; i < (sizeof(T) == 8 ? 3 : 2); ++i)
      bump<IsAtomic>((place / 32) + i, x.is_negative ? 0 - pieces[i] : pieces[i]);
  }

  template <bool IsAtomic>
  LASTBIT_API void merge(const exact_sum& other) {
    for (int i = 0; i < digits + 2; ++i) bump<IsAtomic>(i, other.words_[i]);
  }

  u64 words_[digits + 2];
};

}  // namespace lastbit
