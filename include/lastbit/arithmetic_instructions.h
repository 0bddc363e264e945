// The operations that this machine has an instruction for, written so that no compiler can fuse, reorder or
// approximate them.
#pragma once

#include "formats.h"

#if LASTBIT_X86 && !defined(__FMA__)
#include <math.h>  // NOLINT(modernize-deprecated-headers): the global names are wanted.
#endif

namespace lastbit::detail {

enum class operation : unsigned char { add, sub, mul, div, fma };

// `run` need not give our NaN, unless `gives_our_nan`.
template <class Format, operation Operation>
struct instruction {
  static constexpr bool exists = false;
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LASTBIT_INSTRUCTION(name, op, ...)                                               \
  template <>                                                                            \
  struct instruction<name##_format, operation::op> {                                     \
    using bits = name##_format::bits;                                                    \
    static constexpr bool exists = true;                                                 \
    static constexpr bool gives_our_nan = LASTBIT_PTX != 0 && sizeof(bits) < 8;          \
    LASTBIT_API static bits run(bits a, bits b, [[maybe_unused]] bits c) { __VA_ARGS__ } \
  };

#if LASTBIT_PTX

// With a rounding mode spelled out, ptxas does not fuse it; without .ftz, no flag flushes it.
#define LASTBIT_BINARY(name, op, kind)  \
  LASTBIT_INSTRUCTION(name, op, bits y; \
                      asm(#op ".rn." #name " %0, %1, %2;" : "=" kind(y) : kind(a), kind(b)); return y;)
#define LASTBIT_FMA(name, kind)                                                                          \
  LASTBIT_INSTRUCTION(name, fma, bits y;                                                                 \
                      asm("fma.rn." #name " %0, %1, %2, %3;" : "=" kind(y) : kind(a), kind(b), kind(c)); \
                      return y;)
#define LASTBIT_ALL_BUT_DIV(name, kind) \
  LASTBIT_BINARY(name, add, kind)       \
  LASTBIT_BINARY(name, sub, kind) LASTBIT_BINARY(name, mul, kind) LASTBIT_FMA(name, kind)
LASTBIT_ALL_BUT_DIV(f64, "l")
LASTBIT_ALL_BUT_DIV(f32, "r")
LASTBIT_BINARY(f64, div, "l")
LASTBIT_BINARY(f32, div, "r")
#if LASTBIT_PTX >= 530
LASTBIT_ALL_BUT_DIV(f16, "h")
#endif
#if LASTBIT_PTX >= 900
LASTBIT_ALL_BUT_DIV(bf16, "h")
#elif LASTBIT_PTX >= 800
LASTBIT_FMA(bf16, "h")
#endif

#else

#if LASTBIT_X86 && defined(__AVX__)
#define LASTBIT_BINARY(name, op, symbol, suffix)                                                         \
  LASTBIT_INSTRUCTION(name, op, name y;                                                                  \
                      asm("v" #op suffix " {%2, %1, %0|%0, %1, %2}" : "=x"(y) : "x"(from_bits<name>(a)), \
                          "x"(from_bits<name>(b)));                                                      \
                      return to_bits(y);)
#elif LASTBIT_X86
#define LASTBIT_BINARY(name, op, symbol, suffix)                                              \
  LASTBIT_INSTRUCTION(name, op, auto y = from_bits<name>(a);                                  \
                      asm(#op suffix " {%1, %0|%0, %1}" : "+x"(y) : "x"(from_bits<name>(b))); \
                      return to_bits(y);)
#else
#define LASTBIT_BINARY(name, op, symbol, suffix) \
  LASTBIT_INSTRUCTION(name, op,                  \
                      return to_bits(opaque(opaque(from_bits<name>(a)) symbol opaque(from_bits<name>(b))));)
#endif

#if LASTBIT_X86 && !defined(__FMA__)
// Under fast-math, Clang would split a call that it recognised.
#define LASTBIT_FMA(name, function)                                                    \
  LASTBIT_INSTRUCTION(name, fma, name (*volatile call)(name, name, name) = ::function; \
                      return to_bits(call(from_bits<name>(a), from_bits<name>(b), from_bits<name>(c)));)
#else
#define LASTBIT_FMA(name, function)                                                                      \
  LASTBIT_INSTRUCTION(                                                                                   \
      name, fma,                                                                                         \
      return to_bits(opaque(__builtin_##function(opaque(from_bits<name>(a)), opaque(from_bits<name>(b)), \
                                                 opaque(from_bits<name>(c)))));)
#endif

// clang-format off
#define LASTBIT_ALL(name, suffix, function) \
  LASTBIT_BINARY(name, add, +, suffix)      \
  LASTBIT_BINARY(name, sub, -, suffix)      \
  LASTBIT_BINARY(name, mul, *, suffix)      \
  LASTBIT_BINARY(name, div, /, suffix)      \
  LASTBIT_FMA(name, function)
// clang-format on
LASTBIT_ALL(f64, "sd", fma)
LASTBIT_ALL(f32, "ss", fmaf)

#endif
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace lastbit::detail
