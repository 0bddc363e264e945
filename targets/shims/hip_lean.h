// Comes first where Clang tries a user's file with rtc_c.h in place of HIP's headers and the standard
// library.
#pragma once

#if defined(__HIP__)

#define LASTBIT_LEAN
#include "targets/shims/c_math.h"
// After the math, which declares size_t and the qualifiers.
#include "targets/shims/hip_basics.h"

extern "C" __device__ int printf(const char* format, ...);

#endif
