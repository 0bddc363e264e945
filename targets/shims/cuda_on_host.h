// What nvcc gives a file unasked, for a host compiler. Each intrinsic here has one right result. It leaves
// its name in the binary if the subject uses it, and is a template so that a definition of the user's is
// preferred.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier,modernize-deprecated-headers,readability-identifier-naming,bugprone-macro-parentheses)
#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if __has_include(<cuda_runtime.h>)
#include <cuda_runtime.h>
#else
#define __global__
#define __shared__

#define __align__(n) __attribute__((aligned(n)))
#endif
#undef __launch_bounds__
#define __launch_bounds__(...)
#define __grid_constant__
#undef __forceinline__
#include "targets/shims/host_intrinsics.h"

#define LASTBIT_CUDA_ON_HOST
#define __DEVICE_LAUNCH_PARAMETERS_H__
#define LASTBIT_EMULATES(name)                                     \
  static constexpr char lastbit_mark[] = "lastbit emulates " name; \
  asm("" : : "r"(lastbit_mark))
#define LASTBIT_STAND_IN(Result, name, parameters, ...) \
  template <int = 0>                                    \
  inline Result name parameters {                       \
    LASTBIT_EMULATES(#name);                            \
    return __VA_ARGS__;                                 \
  }

struct LastbitThread {
  struct Place {
    unsigned x, y, z;
  } index, block, threads, blocks;
  bool was_asked;
};
inline thread_local LastbitThread lastbit_thread{{}, {}, {1, 1, 1}, {1, 1, 1}};
inline const LastbitThread& lastbit_own_thread() {
  LASTBIT_EMULATES("a kernel's threads");
  lastbit_thread.was_asked = true;
  return lastbit_thread;
}
#define threadIdx (lastbit_own_thread().index)
#define blockIdx (lastbit_own_thread().block)
#define blockDim (lastbit_own_thread().threads)
#define gridDim (lastbit_own_thread().blocks)

namespace lastbit_on_host {

// No flag can move, fuse or rewrite an operation between two of these.
template <class T>
inline T hidden(T x) {
  asm volatile("" : "+m"(x));
  return x;
}

// A GPU's f32 arithmetic has one NaN.
inline float canonical(float x) {
  return __float_as_uint(x) << 1U > 0xff000000 ? __uint_as_float(0x7fffffff) : x;
}
template <class T>
inline T canonical(T x) {
  return x;
}

template <int Mode, class Operation, class... Operands>
inline auto rounded(Operation operation, Operands... operands) {
  const int outer = Mode == FE_TONEAREST ? Mode : fegetround();
  if (outer != Mode) fesetround(Mode);
  const auto result = hidden(operation(hidden(operands)...));
  if (outer != Mode) fesetround(outer);
  return canonical(result);
}

// A NaN gives 0 from an f32 to 32 bits, and else the top bit alone.
template <class Whole, class Real>
inline Whole saturated(Real whole) {
  constexpr Whole top = Whole{1} << ((8 * sizeof(Whole)) - 1);
  constexpr Whole least = Whole(-1) < 0 ? top : 0;
  if (__builtin_bit_cast(unsigned long long, hidden<double>(whole)) << 1U > 0xffeULL << 52U)
    return sizeof(Real) == 4 && sizeof(Whole) == 4 ? 0 : top;
  if (whole <= static_cast<Real>(least)) return least;
  return whole >= (least == 0 ? 2 : -1) * static_cast<Real>(top) ? ~least : static_cast<Whole>(whole);
}

// Rounded to odd in f64, a 16-bit FMA rounds again as the exact one would.
template <class Half>
inline Half narrow_fma(Half a, Half b, Half c) {
  const auto fused = [](double x, double y, double z) { return fma(x, y, z); };
  const double x = static_cast<float>(a);
  const double y = static_cast<float>(b);
  const double z = static_cast<float>(c);
  const double high = rounded<FE_UPWARD>(fused, x, y, z);
  return Half((__double_as_longlong(high) & 1) != 0 || high == 0 ? high
                                                                 : rounded<FE_DOWNWARD>(fused, x, y, z));
}

}  // namespace lastbit_on_host

#define LASTBIT_ROUNDED(mode, expression, ...)                 \
  lastbit_on_host::rounded<mode>(                              \
      [](auto x, auto... more) {                               \
        [[maybe_unused]] const decltype(x) y[] = {more..., x}; \
        return expression;                                     \
      },                                                       \
      __VA_ARGS__)
#define LASTBIT_ARITHMETIC(T, letter, fused, suffix, mode)                                         \
  LASTBIT_STAND_IN(T, __##letter##add_##suffix, (T a, T b), LASTBIT_ROUNDED(mode, x + y[0], a, b)) \
  LASTBIT_STAND_IN(T, __##letter##sub_##suffix, (T a, T b), LASTBIT_ROUNDED(mode, x - y[0], a, b)) \
  LASTBIT_STAND_IN(T, __##letter##mul_##suffix, (T a, T b), LASTBIT_ROUNDED(mode, x* y[0], a, b))  \
  LASTBIT_STAND_IN(T, __##letter##div_##suffix, (T a, T b), LASTBIT_ROUNDED(mode, x / y[0], a, b)) \
  LASTBIT_STAND_IN(T, __##letter##rcp_##suffix, (T a), LASTBIT_ROUNDED(mode, 1 / x, a))            \
  LASTBIT_STAND_IN(T, __##letter##sqrt_##suffix, (T a), LASTBIT_ROUNDED(mode, sqrt(x), a))         \
  LASTBIT_STAND_IN(T, __##fused##_##suffix, (T a, T b, T c),                                       \
                   LASTBIT_ROUNDED(mode, fma(x, y[0], y[1]), a, b, c))
#define LASTBIT_CONVERSIONS(Real, Whole, whole, suffix, mode, to_whole) \
  LASTBIT_STAND_IN(Whole, __##Real##2##whole##_##suffix, (Real a),      \
                   lastbit_on_host::saturated<Whole>(to_whole(a)))      \
  LASTBIT_STAND_IN(Real, __##whole##2##Real##_##suffix, (Whole a),      \
                   LASTBIT_ROUNDED(mode, static_cast<Real>(x), a))
#define LASTBIT_CONVERSIONS_OF(Real, ...)                \
  LASTBIT_CONVERSIONS(Real, int, int, __VA_ARGS__)       \
  LASTBIT_CONVERSIONS(Real, unsigned, uint, __VA_ARGS__) \
  LASTBIT_CONVERSIONS(Real, long long, ll, __VA_ARGS__)  \
  LASTBIT_CONVERSIONS(Real, unsigned long long, ull, __VA_ARGS__)
#define LASTBIT_IN_MODE(suffix, mode, to_whole)                \
  LASTBIT_ARITHMETIC(float, f, fmaf, suffix, mode)             \
  LASTBIT_ARITHMETIC(double, d, fma, suffix, mode)             \
  LASTBIT_CONVERSIONS_OF(float, suffix, mode, to_whole)        \
  LASTBIT_CONVERSIONS_OF(double, suffix, mode, to_whole)       \
  LASTBIT_STAND_IN(float, __double2float_##suffix, (double a), \
                   LASTBIT_ROUNDED(mode, static_cast<float>(x), a))
LASTBIT_IN_MODE(rn, FE_TONEAREST, rint)
LASTBIT_IN_MODE(rz, FE_TOWARDZERO, trunc)
LASTBIT_IN_MODE(ru, FE_UPWARD, ceil)
LASTBIT_IN_MODE(rd, FE_DOWNWARD, floor)

LASTBIT_STAND_IN(float, __saturatef, (float x), x > 0 ? (x < 1 ? x : 1) : 0)
LASTBIT_STAND_IN(float, min, (float a, float b),
                 a != a || b < a || (a == b && signbit(b)) ? lastbit_on_host::canonical(b) : a)
LASTBIT_STAND_IN(float, max, (float a, float b),
                 a != a || b > a || (a == b && signbit(a)) ? lastbit_on_host::canonical(b) : a)
LASTBIT_STAND_IN(double, min, (double a, double b), a != a || b < a || (a == b && signbit(b)) ? b : a)
LASTBIT_STAND_IN(double, max, (double a, double b), a != a || b > a || (a == b && signbit(a)) ? b : a)

template <class Half>
inline Half __hfma(Half a, Half b, Half c) {
  LASTBIT_EMULATES("__hfma");
  return lastbit_on_host::narrow_fma(a, b, c);
}
template <class Pair>
inline Pair __hfma2(Pair a, Pair b, Pair c) {
  LASTBIT_EMULATES("__hfma2");
  return Pair(lastbit_on_host::narrow_fma(a.x, b.x, c.x), lastbit_on_host::narrow_fma(a.y, b.y, c.y));
}

// These only move bits, or work on integers, so the result is still a measured one.
template <class First, class Second, class = decltype(First() % Second())>
constexpr decltype(First() + Second()) min(First a, Second b) {
  return b < a ? b : a;
}
template <class First, class Second, class = decltype(First() % Second())>
constexpr decltype(First() + Second()) max(First a, Second b) {
  return a < b ? b : a;
}
template <class T>
inline T __ldg(const T* from) {
  return *from;
}
template <int = 0>
constexpr unsigned __umulhi(unsigned a, unsigned b) {
  return static_cast<unsigned long long>(a) * b >> 32U;
}
template <int = 0>
constexpr int __mulhi(int a, int b) {
  return static_cast<int>(static_cast<long long>(a) * b >> 32U);
}
template <int = 0>
constexpr int __popcll(unsigned long long x) {
  return __builtin_popcountll(x);
}
template <int = 0>
constexpr unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (unsigned i = 0; i < 32; ++i) reversed |= (x >> i & 1U) << (31 - i);
  return reversed;
}
template <int = 0>
constexpr unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return (static_cast<unsigned long long>(high) << 32U | low) >> (shift % 32);
}
template <int = 0>
constexpr unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return (static_cast<unsigned long long>(high) << 32U | low) << (shift % 32) >> 32U;
}
template <int = 0>
constexpr unsigned __byte_perm(unsigned low, unsigned high, unsigned choices) {
  unsigned bytes = 0;
  for (unsigned i = 0; i < 4; ++i)
    bytes |= ((static_cast<unsigned long long>(high) << 32U | low) >> (8 * (choices >> (4 * i) & 7U)) & 0xffU)
             << (8 * i);
  return bytes;
}
template <int = 0>
constexpr double __hiloint2double(int high, unsigned low) {
  return __builtin_bit_cast(double, static_cast<unsigned long long>(high) << 32U | low);
}
// NOLINTEND(bugprone-reserved-identifier,modernize-deprecated-headers,readability-identifier-naming,bugprone-macro-parentheses)
