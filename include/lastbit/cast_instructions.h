// The conversions that this machine has an instruction for.
#pragma once

#include "rounding.h"

namespace lastbit::detail {

// `run` need not give our NaN, unless `gives_our_nan`. One to fp8 saturates.
template <class To, class From, rounding Mode>
struct cast_instruction {
  static constexpr bool exists = false;
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LASTBIT_CAST_INSTRUCTION(to, from, mode, ...)                                         \
  template <>                                                                                 \
  struct cast_instruction<to##_format, from##_format, rounding::mode> {                       \
    static constexpr bool exists = true;                                                      \
    static constexpr bool gives_our_nan =                                                     \
        LASTBIT_PTX != 0 && sizeof(to##_format::bits) < 8 && sizeof(from##_format::bits) < 8; \
    LASTBIT_API static to##_format::bits run(from##_format::bits x) { __VA_ARGS__ }           \
  };

#if LASTBIT_PTX

// Each format's name in PTX, and its class of register.
#define LASTBIT_PTX_f64 ".f64", "l"
#define LASTBIT_PTX_f32 ".f32", "r"
#define LASTBIT_PTX_f16 ".f16", "h"
#define LASTBIT_PTX_bf16 ".bf16", "h"
#define LASTBIT_PTX_i32 ".s32", "r"
#define LASTBIT_PTX_u32 ".u32", "r"
#define LASTBIT_PTX_i64 ".s64", "l"
#define LASTBIT_PTX_u64 ".u64", "l"
#define LASTBIT_CVT_TEXT(modifier, to, to_class, from, from_class) \
  asm("cvt" modifier to from " %0, %1;" : "=" to_class(y) : from_class(x))
#define LASTBIT_CVT_EXPANDED(...) LASTBIT_CVT_TEXT(__VA_ARGS__)
#define LASTBIT_CVT(to, from, mode, modifier)                   \
  LASTBIT_CAST_INSTRUCTION(to, from, mode, to##_format::bits y; \
                           LASTBIT_CVT_EXPANDED(modifier, LASTBIT_PTX_##to, LASTBIT_PTX_##from); return y;)
#define LASTBIT_CVT_MODES(to, from, suffix)         \
  LASTBIT_CVT(to, from, nearest_even, ".rn" suffix) \
  LASTBIT_CVT(to, from, toward_zero, ".rz" suffix)  \
  LASTBIT_CVT(to, from, upward, ".rp" suffix)       \
  LASTBIT_CVT(to, from, downward, ".rm" suffix)
#define LASTBIT_CVT_INTEGERS(real)  \
  LASTBIT_CVT_MODES(i32, real, "i") \
  LASTBIT_CVT_MODES(u32, real, "i") \
  LASTBIT_CVT_MODES(i64, real, "i") \
  LASTBIT_CVT_MODES(u64, real, "i") \
  LASTBIT_CVT_MODES(real, i32, "")  \
  LASTBIT_CVT_MODES(real, u32, "")  \
  LASTBIT_CVT_MODES(real, i64, "")  \
  LASTBIT_CVT_MODES(real, u64, "")

LASTBIT_CVT(f64, f32, nearest_even, "")
LASTBIT_CVT(f32, f16, nearest_even, "")
LASTBIT_CVT_MODES(f32, f64, "")
LASTBIT_CVT_MODES(f16, f64, "")
LASTBIT_CVT_MODES(f16, f32, "")
LASTBIT_CVT_INTEGERS(f64)
LASTBIT_CVT_INTEGERS(f32)
LASTBIT_CVT_INTEGERS(f16)
#if LASTBIT_PTX >= 900
LASTBIT_CVT_MODES(bf16, f64, "")
LASTBIT_CVT_MODES(bf16, f32, "")
LASTBIT_CVT_INTEGERS(bf16)
#elif LASTBIT_PTX >= 800
LASTBIT_CVT(bf16, f32, nearest_even, ".rn")
LASTBIT_CVT(bf16, f32, toward_zero, ".rz")
#endif

#if LASTBIT_PTX >= 890
// These take a pair, of which the low half is used.
#define LASTBIT_CVT_FP8(small, name)                                                                    \
  LASTBIT_CAST_INSTRUCTION(                                                                             \
      small, f32, nearest_even, unsigned short y;                                                       \
      asm("cvt.rn.satfinite." name "x2.f32 %0, %2, %1;" : "=h"(y) : "f"(from_bits<f32>(x)), "f"(0.0F)); \
      return y;)                                                                                        \
  LASTBIT_CAST_INSTRUCTION(small, f16, nearest_even, unsigned short y;                                  \
                           asm("cvt.rn.satfinite." name "x2.f16x2 %0, %1;" : "=h"(y) : "r"(u32{x}));    \
                           return y;)                                                                   \
  LASTBIT_CAST_INSTRUCTION(                                                                             \
      f16, small, nearest_even, u32 y;                                                                  \
      asm("cvt.rn.f16x2." name "x2 %0, %1;" : "=r"(y) : "h"(static_cast<unsigned short>(x))); return y;)
LASTBIT_CVT_FP8(e4m3fn, "e4m3")
LASTBIT_CVT_FP8(e5m2, "e5m2")
#endif

#else

// The language's own conversion, kept apart from what comes before and after it.
#define LASTBIT_STATIC_CAST(to, from)              \
  LASTBIT_CAST_INSTRUCTION(to, from, nearest_even, \
                           return to_bits(opaque(static_cast<to>(opaque(from_bits<from>(x)))));)
LASTBIT_STATIC_CAST(f64, f32)
LASTBIT_STATIC_CAST(f32, f64)
LASTBIT_STATIC_CAST(f32, i32)
LASTBIT_STATIC_CAST(f32, u32)
LASTBIT_STATIC_CAST(f64, i32)
LASTBIT_STATIC_CAST(f64, u32)

#if LASTBIT_AMDGCN
LASTBIT_CAST_INSTRUCTION(f16, f32, nearest_even,
                         return to_bits(static_cast<_Float16>(opaque(from_bits<f32>(x))));)
LASTBIT_CAST_INSTRUCTION(f32, f16, nearest_even,
                         return to_bits(opaque(static_cast<f32>(from_bits<_Float16>(x))));)
#elif LASTBIT_X86 && defined(__F16C__)
#define LASTBIT_F16C(to, from, mode, text)                                                      \
  LASTBIT_CAST_INSTRUCTION(to, from, mode, f32 y; asm(text : "=x"(y) : "x"(from_bits<f32>(x))); \
                           return static_cast<to##_format::bits>(to_bits(y));)
LASTBIT_F16C(f32, f16, nearest_even, "vcvtph2ps {%1, %0|%0, %1}")
LASTBIT_F16C(f16, f32, nearest_even, "vcvtps2ph {$0, %1, %0|%0, %1, 0}")
LASTBIT_F16C(f16, f32, downward, "vcvtps2ph {$1, %1, %0|%0, %1, 1}")
LASTBIT_F16C(f16, f32, upward, "vcvtps2ph {$2, %1, %0|%0, %1, 2}")
LASTBIT_F16C(f16, f32, toward_zero, "vcvtps2ph {$3, %1, %0|%0, %1, 3}")
#endif

#endif
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace lastbit::detail
