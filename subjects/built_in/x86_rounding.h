// Sets the rounding mode as fesetround does, without its cost when the mode is set already.
#pragma once

#include <xmmintrin.h>

#include "targets/shims/prelude.h"

namespace lastbit::subjects {

template <class T>
LASTBIT_INLINE void forget(T& operand) {
  asm volatile("" : "+x"(operand));
}

// The operands pass through here, so that their arithmetic cannot move before it. The cpu target restores the
// mode when the kernel ends.
template <class... T>
LASTBIT_INLINE void round_with(unsigned mode, T&... operands) {
  if (_MM_GET_ROUNDING_MODE() != mode) _MM_SET_ROUNDING_MODE(mode);
  (forget(operands), ...);
}

}  // namespace lastbit::subjects
