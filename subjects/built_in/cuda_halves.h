// Helps to reach the intrinsics that read one half of a pair.
#pragma once

#include "subjects/kernels/adapter.h"

namespace lastbit::subjects {

// A pair with `value` in one lane and its complement in the other.
template <class Pair, int lane>
LASTBIT_INLINE Pair pair_with(unsigned short value) {
  const unsigned other = value ^ 0xffffU;
  const unsigned bits = lane == 0 ? value | other << 16U : other | unsigned{value} << 16U;
  return kernels::from_bytes<Pair>(&bits);
}

}  // namespace lastbit::subjects
