// The C library's math functions, for a built-in subject. A GPU's run-time compiler declares them unasked.
#pragma once

#if !defined(__HIP__)
#include <math.h>  // NOLINT(modernize-deprecated-headers): subjects use the global names.
#elif !defined(__HIPCC_RTC__) && !defined(__CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__)
// Clang's own definitions for HIP. Under this macro they leave out the standard library, which would be nine
// tenths of the compilation.
#define __HIPCC_RTC__
#include <__clang_hip_runtime_wrapper.h>
#undef __HIPCC_RTC__
#endif
