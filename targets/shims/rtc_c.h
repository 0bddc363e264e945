// Stands in for the C library's headers under NVRTC and hipRTC, which declare the functions but not the
// types, the macros or namespace std.
#pragma once

#if defined(__CUDACC_RTC__) || defined(__HIP__)

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
// As libcu++ has them under NVRTC, so that the two agree.
typedef long long int64_t;
typedef unsigned long long uint64_t;
typedef int64_t intptr_t;
typedef uint64_t uintptr_t;

#define LASTBIT_SIZED_ALIASES(bits)                                      \
  typedef int##bits##_t int_least##bits##_t;                             \
  typedef uint##bits##_t uint_least##bits##_t;                           \
  typedef int##bits##_t int_fast##bits##_t;                              \
  typedef uint##bits##_t uint_fast##bits##_t;                            \
  namespace std {                                                        \
  using ::int##bits##_t, ::int_least##bits##_t, ::int_fast##bits##_t;    \
  using ::uint##bits##_t, ::uint_least##bits##_t, ::uint_fast##bits##_t; \
  }
LASTBIT_SIZED_ALIASES(8)
LASTBIT_SIZED_ALIASES(16)
LASTBIT_SIZED_ALIASES(32)
LASTBIT_SIZED_ALIASES(64)

#define INT8_MAX 127
#define INT8_MIN (-128)
#define UINT8_MAX 255
#define INT16_MAX 32767
#define INT16_MIN (-32768)
#define UINT16_MAX 65535
#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 4294967295U
#define INT64_MAX 9223372036854775807LL
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615ULL
#define UINT8_C(x) x
#define UINT16_C(x) x
#define INT32_C(x) x
#define UINT32_C(x) x##U
#define INT64_C(x) x##LL
#define UINT64_C(x) x##ULL
#define CHAR_BIT 8
#define UCHAR_MAX UINT8_MAX
#define SHRT_MAX INT16_MAX
#define SHRT_MIN INT16_MIN
#define USHRT_MAX UINT16_MAX
#define INT_MAX INT32_MAX
#define INT_MIN INT32_MIN
#define UINT_MAX UINT32_MAX
#define LLONG_MAX INT64_MAX
#define LLONG_MIN INT64_MIN
#define ULLONG_MAX UINT64_MAX
#define LONG_MAX INT64_MAX
#define LONG_MIN INT64_MIN
#define ULONG_MAX UINT64_MAX

#define FLT_MANT_DIG 24
#define FLT_MAX_EXP 128
#define FLT_MIN_EXP (-125)
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_TRUE_MIN 0x1p-149f
#define FLT_EPSILON 0x1p-23f
#define DBL_MANT_DIG 53
#define DBL_MAX_EXP 1024
#define DBL_MIN_EXP (-1021)
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_TRUE_MIN 0x1p-1074
#define DBL_EPSILON 0x1p-52
#define INFINITY __builtin_bit_cast(float, 0x7f800000U)
#define NAN __builtin_bit_cast(float, 0x7fc00000U)
#define HUGE_VALF INFINITY
#define HUGE_VAL __builtin_bit_cast(double, 0x7ff0000000000000ULL)
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

#if defined(__HIP__)
typedef __PTRDIFF_TYPE__ ptrdiff_t;
#else
[[noreturn]] inline void abort() {
  __trap();
  for (;;) {
  }
}
#endif

namespace std {
using ::abort, ::intptr_t, ::memcpy, ::memset, ::printf, ::ptrdiff_t, ::size_t, ::uintptr_t;
using ::abs, ::copysign, ::copysignf, ::fabs, ::fabsf, ::isfinite, ::isinf, ::isnan, ::signbit;
using ::ceil, ::ceilf, ::floor, ::floorf, ::nearbyint, ::nearbyintf, ::rint, ::rintf, ::round, ::roundf;
using ::cos, ::cosf, ::exp, ::exp2, ::exp2f, ::expf, ::log, ::log2, ::log2f, ::logf, ::pow, ::powf;
using ::fma, ::fmaf, ::fmax, ::fmaxf, ::fmin, ::fminf, ::fmod, ::fmodf, ::hypot, ::hypotf;
using ::frexp, ::frexpf, ::ilogb, ::ilogbf, ::ldexp, ::ldexpf, ::modf, ::modff, ::scalbn, ::scalbnf;
using ::llrint, ::llrintf, ::llround, ::llroundf, ::lrint, ::lrintf, ::lround, ::lroundf, ::trunc, ::truncf;
using ::nextafter, ::nextafterf, ::sin, ::sinf, ::sqrt, ::sqrtf, ::tan, ::tanf, ::tanh, ::tanhf;

// The standard fixes which operand these return, and so what they do with a NaN.
template <class T>
constexpr const T& min(const T& a, const T& b) {
  return b < a ? b : a;
}
template <class T>
constexpr const T& max(const T& a, const T& b) {
  return a < b ? b : a;
}
template <class T>
constexpr const T& clamp(const T& value, const T& low, const T& high) {
  return min(max(value, low), high);
}
}  // namespace std

#endif
