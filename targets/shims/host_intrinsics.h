// Lets a function that was written for a GPU compile without the vendor's headers: on the host qualifiers
// vanish, and the intrinsics that only move bits exist. Intrinsics that round are left out, since a stand-in
// would not be the subject.
#pragma once

#if !defined(__CUDACC__) && !defined(__HIPCC_RTC__) && !defined(HIP_INCLUDE_HIP_HIP_RUNTIME_H)

// NOLINTBEGIN(bugprone-reserved-identifier)
#if !defined(__HIP__)
#define __device__
#define __host__
#define __constant__
#endif
#define __forceinline__ inline

constexpr unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
constexpr int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
constexpr float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
constexpr float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
constexpr long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
constexpr double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
constexpr int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
constexpr int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
constexpr int __clz(unsigned x) { return x == 0 ? 32 : __builtin_clz(x); }
constexpr int __clzll(unsigned long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
constexpr int __popc(unsigned x) { return __builtin_popcount(x); }
constexpr int __ffs(int x) { return __builtin_ffs(x); }
// NOLINTEND(bugprone-reserved-identifier)

#endif
