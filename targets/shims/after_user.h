// Undoes before_user.h.
#pragma once

#undef main

#if defined(LASTBIT_CALLS_KERNEL)
#pragma pop_macro("__global__")
#endif

#if defined(__clang__) && (defined(__CUDA__) || defined(__HIP__))
#pragma clang force_cuda_host_device end
#endif
