// HIP's 16-bit floats. Where there is no HIP compiler, these are AMD's conversions in software.
#pragma once

#if defined(__HIP__) || defined(__HIP_PLATFORM_AMD__)

#include <hip/hip_fp16.h>

#if !defined(__HIP__)
// The header gives its conversions only to a HIP compiler, though they are plain C++ and need no run-time
// library.
#define __HIPCC__
#define HIP_INCLUDE_HIP_HIP_RUNTIME_H
#include <hip/hip_bfloat16.h>
#undef HIP_INCLUDE_HIP_HIP_RUNTIME_H
#undef __HIPCC__
#elif !defined(__HIPCC_RTC__)
#include <hip/hip_bfloat16.h>
#endif

#endif
