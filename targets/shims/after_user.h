// Undoes before_user.h.
#pragma once

#undef main

#if defined(__clang__) && (defined(__CUDA__) || defined(__HIP__))
#pragma clang force_cuda_host_device end
#endif
