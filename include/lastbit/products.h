// a*b + c*d and a*b - c*d, accurate even where the products nearly cancel.
#pragma once

#include "arithmetic.h"

namespace lastbit {

// f32 and f64 use Kahan's algorithm, whose error is at most 1.5 ulp unless a product overflows or underflows
// (Jeannerod, Louvet and Muller, 2013). Narrower formats are correctly rounded.
template <class T>
LASTBIT_API T sum_of_products(T a, T b, T c, T d) {
  using format = detail::format_of<T>;
  if constexpr (sizeof(T) < 4) {
    const u64 sum = detail::odd_sum(detail::wide_product<format>(to_bits(a), to_bits(b)),
                                    detail::wide_product<format>(to_bits(c), to_bits(d)));
    return lastbit::cast<T>(from_bits<f64>(sum));
  } else {
    const T product = lastbit::mul(c, d);
    const T lost = lastbit::fma(c, d, lastbit::neg(product));
    const T sum = lastbit::fma(a, b, product);
    // Adding nothing would lose the sign of a zero, and an infinite product has no rest.
    return format::magnitude(to_bits(lost)) != 0 && format::is_finite(to_bits(lost)) ? lastbit::add(sum, lost)
                                                                                     : sum;
  }
}

template <class T>
LASTBIT_API T difference_of_products(T a, T b, T c, T d) {
  return lastbit::sum_of_products(a, b, lastbit::neg(c), d);
}

}  // namespace lastbit
