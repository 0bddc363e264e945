// Comes just before a file of the user's, so that it compiles for any target whether or not it has CUDA's
// qualifiers. NVRTC does the same with -default-device; nvcc has no way to.
#pragma once

#include "targets/shims/host_intrinsics.h"

#if defined(__clang__) && (defined(__CUDA__) || defined(__HIP__))
#if !defined(__HIPCC_RTC__) && !defined(LASTBIT_LEAN)
// The standard library must be read first, outside the pragma.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>
#endif
#pragma clang force_cuda_host_device begin
#endif

// A kernel becomes a function that the adapter's kernel calls, with the same threads.
#if defined(LASTBIT_CALLS_KERNEL)
#undef __global__
#define __global__ __device__
#undef __launch_bounds__
#define __launch_bounds__(...)
#endif

#if defined(LASTBIT_READS_C)
#define restrict __restrict
#define _Bool bool
#endif

// The file may be a whole program.
#define main lastbit_unused_main
