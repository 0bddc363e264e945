// The few things of HIP's headers that bit-twiddling code uses, for a compilation without them.
#pragma once

#if defined(__HIP__)

#include "targets/shims/host_intrinsics.h"

__device__ inline void* memcpy(void* to, const void* from, size_t bytes) {
  return __builtin_memcpy(to, from, bytes);
}
__device__ inline void* memset(void* to, int byte, size_t bytes) { return __builtin_memset(to, byte, bytes); }
[[noreturn]] __device__ inline void abort() { __builtin_trap(); }

#endif
