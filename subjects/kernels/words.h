// Integers for code that runs on both the host and a device. The headers in this folder
// include nothing from the standard library, since NVRTC has none.
#pragma once

#include "targets/shims/prelude.h"

namespace lastbit::kernels {

using U8 = unsigned char;
using U16 = unsigned short;
using U32 = unsigned;
using U64 = unsigned long long;

// x must not be zero.
LASTBIT_INLINE int leading_bit(U64 x) {
#if defined(__CUDACC__)
  return 63 - __clzll(static_cast<long long>(x));
#else
  return 63 - __builtin_clzll(x);
#endif
}

template <class T>
LASTBIT_INLINE T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
LASTBIT_INLINE T greater(T a, T b) {
  return a < b ? b : a;
}

// `condition ? a : b`. On the host it is spelled without a branch, which would stop the vectoriser.
template <class Word>
LASTBIT_INLINE Word choose(bool condition, Word a, Word b) {
#if LASTBIT_ON_GPU
  return condition ? a : b;
#else
  return b ^ ((a ^ b) & -Word{condition});
#endif
}

// Element i of an array whose element size is known only at run time.
LASTBIT_INLINE U64 load(const void* array, U32 bytes, U64 i) {
  if (bytes == 4) return static_cast<const U32*>(array)[i];
  if (bytes == 2) return static_cast<const U16*>(array)[i];
  return bytes == 1 ? static_cast<const U8*>(array)[i] : static_cast<const U64*>(array)[i];
}

LASTBIT_INLINE void store(void* array, U32 bytes, U64 i, U64 value) {
  if (bytes == 1) static_cast<U8*>(array)[i] = static_cast<U8>(value);
  if (bytes == 2) static_cast<U16*>(array)[i] = static_cast<U16>(value);
  if (bytes == 4) static_cast<U32*>(array)[i] = static_cast<U32>(value);
  if (bytes == 8) static_cast<U64*>(array)[i] = value;
}

}  // namespace lastbit::kernels
