// Built-in subjects that are more than one call and need no vendor header.
#pragma once

#include "subjects/kernels/adapter.h"

namespace lastbit::subjects {

// The usual software f32 to bf16, for machines whose compiler has no such conversion.
LASTBIT_INLINE unsigned short shift_and_round(unsigned bits) {
  const unsigned rounded = bits + 0x7fffU + (bits >> 16U & 1U);
  const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
  return static_cast<unsigned short>((is_nan ? bits | 0x400000U : rounded) >> 16U);
}

// Gives the compiler a call with literal operands for each pair of the constants, and returns what it made of
// the pair that is asked for.
template <class Bits, Bits... constants>
struct Folded {
  template <class T, class Function>
  LASTBIT_INLINE static T of(T a, T b, Function function) {
    Bits result = 0;
    (row<constants, T>(kernels::from_bytes<Bits>(&a), kernels::from_bytes<Bits>(&b), function, result), ...);
    return kernels::from_bytes<T>(&result);
  }

 private:
  template <Bits first, class T, class Function>
  LASTBIT_INLINE static void row(Bits a, Bits b, Function function, Bits& result) {
    const auto entry = [&](Bits second) {
      const Bits own = first;
      const T folded = function(kernels::from_bytes<T>(&own), kernels::from_bytes<T>(&second));
      if (a == first && b == second) result = kernels::from_bytes<Bits>(&folded);
    };
    (entry(constants), ...);
  }
};

}  // namespace lastbit::subjects
