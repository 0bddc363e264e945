// What a HIP compiler declares unasked, for a Clang that is told to include nothing by itself.
#pragma once

#if defined(__HIP__)

#include <__clang_hip_runtime_wrapper.h>

#if defined(__HIP_PLATFORM_AMD__)
// HIP's older headers take warpSize from this macro, which Clang 22 dropped. Waves default to 32 lanes from
// gfx10.
#if !defined(__AMDGCN_WAVEFRONT_SIZE) && (defined(__GFX8__) || defined(__GFX9__))
#define __AMDGCN_WAVEFRONT_SIZE 64
#elif !defined(__AMDGCN_WAVEFRONT_SIZE)
#define __AMDGCN_WAVEFRONT_SIZE 32
#endif
#include <hip/hip_runtime.h>
#if defined(LASTBIT_NO_DEVICE_LIBRARIES)
// threadIdx and its kin call these, which would otherwise come from ROCm's device libraries.
#define LASTBIT_BY_DIMENSION(name, builtin)                                                     \
  extern "C" __device__ __attribute__((always_inline)) inline size_t name(unsigned dimension) { \
    return dimension == 0 ? builtin##_x() : (dimension == 1 ? builtin##_y() : builtin##_z());   \
  }
LASTBIT_BY_DIMENSION(__ockl_get_local_id, __builtin_amdgcn_workitem_id)
LASTBIT_BY_DIMENSION(__ockl_get_group_id, __builtin_amdgcn_workgroup_id)
LASTBIT_BY_DIMENSION(__ockl_get_local_size, __builtin_amdgcn_workgroup_size)
#endif
#if HIP_VERSION_MAJOR == 5 && HIP_VERSION_MINOR < 7
// The hip_fp16.h of these releases expects Clang to declare two functions, which newer ones do not.
#define __llvm_amdgcn_rcp_f16 lastbit_rcp_f16
#define __llvm_amdgcn_rcp_2f16 lastbit_rcp_2f16
__device__ inline _Float16 __llvm_amdgcn_rcp_f16(_Float16 x) { return __builtin_amdgcn_rcph(x); }
__device__ inline __2f16 __llvm_amdgcn_rcp_2f16(__2f16 x) {
  return {__llvm_amdgcn_rcp_f16(x.x), __llvm_amdgcn_rcp_f16(x.y)};
}
#endif
#else
#include "targets/shims/hip_basics.h"
#endif

#endif
