// Undoes before_user.h.
#pragma once

#undef main

#if defined(LASTBIT_CALLS_KERNEL)
#undef __global__
#define __global__ __attribute__((global))
#endif

#if defined(__clang__) && (defined(__CUDA__) || defined(__HIP__))
#pragma clang force_cuda_host_device end
#endif
