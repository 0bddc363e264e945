// Makes random rows for a formula, and checks its results against one evaluation of it. This is compiled
// apart from the subject, with contraction off, and MPFR checks it on the rows that chose the evaluation.
#pragma once

#include "probes/kernels/formula_parameters.h"
#include "probes/kernels/inputs.h"

namespace lastbit::kernels {

// Of either sign, between 1/8 and 16: close enough for sums to cancel, and for f16 and bf16 to be exact in a
// double.
LASTBIT_INLINE U64 ordinary_number(const Precision& format, U64 seed, U64 row, U32 operand) {
  const U64 bits = random_bits(seed, (row * most_numbers) + operand);
  const U64 exponent = static_cast<U64>(format.bias) - 3 + (((bits >> 53U & 0x3ffU) * 7) >> 10U);
  return bits >> 63U << (format.width - 1) | exponent << format.fraction_bits |
         (bits & ((1ULL << format.fraction_bits) - 1));
}

LASTBIT_INLINE double power_of_two(int exponent) {
  return __builtin_bit_cast(double, static_cast<U64>(exponent + 1023) << 52U);
}

// Infinities and NaNs come out as finite values too large for any right answer.
LASTBIT_INLINE double as_double(const Precision& format, U64 bits) {
  if (format.width == 64) return __builtin_bit_cast(double, bits);
  const U64 unit = 1ULL << format.fraction_bits;
  const auto field = static_cast<int>((bits & ~(1ULL << (format.width - 1))) >> format.fraction_bits);
  const auto significand =
      static_cast<double>(static_cast<U32>((bits & (unit - 1)) + (field != 0 ? unit : 0)));
  const double size = significand * power_of_two(greater(field, 1) - format.bias - format.fraction_bits);
  return (bits >> (format.width - 1) & 1U) != 0 ? -size : size;
}

// Adding and then subtracting a large constant leaves x rounded to that constant's last place.
LASTBIT_INLINE double rounded_to(const Precision& format, double x) {
  if (format.width == 64) return x;
  const auto bits = __builtin_bit_cast(U64, x);
  const int exponent = greater(static_cast<int>(bits >> 52U & 0x7ffU) - 1023, 1 - format.bias);
  const double large = 1.5 * power_of_two(exponent + 52 - format.fraction_bits);
  return __builtin_bit_cast(double, __builtin_bit_cast(U64, (x + large) - large) | (bits >> 63U << 63U));
}

// A double holds over twice the bits of any narrower format, so rounding a sum twice does no harm. Only an
// f32 fma needs its own instruction.
LASTBIT_INLINE double run_program(const Program& program, double* registers) {
  for (U32 i = 0; i < program.length; ++i) {
    const Step& step = program.steps[i];
    const double a = registers[step.operands[0]];
    const double b = registers[step.operands[1]];
    const double c = registers[step.operands[2]];
    double x = step.kind == StepKind::negate ? -a : a;
    if (step.kind == StepKind::add) x = a + b;
    if (step.kind == StepKind::subtract) x = a - b;
    if (step.kind == StepKind::multiply) x = a * b;
#if LASTBIT_ON_GPU
    if (step.kind == StepKind::fma) x = step.precision.width == 32 ? __fmaf_rn(a, b, c) : __fma_rn(a, b, c);
#else
    if (step.kind == StepKind::fma) {
      x = step.precision.width == 32
              ? __builtin_fmaf(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c))
              : __builtin_fma(a, b, c);
    }
#endif
    registers[program.inputs + i] = rounded_to(step.precision, x);
  }
  return registers[program.inputs + program.length - 1];
}

#if defined(LASTBIT_WITH_KERNELS)

LASTBIT_KERNEL(make_rows, ConfirmParameters) {
  LASTBIT_FOR_EACH(i, p.count) {
    for (U32 k = 0; k < p.program.inputs; ++k)
      p.inputs[(U64{k} * p.count) + i] = ordinary_number(p.format, p.seed, p.start + i, k);
  }
}

LASTBIT_KERNEL(confirm_rows, ConfirmParameters) {
  U64 wrong = 0;
  U64 least = 0;
  LASTBIT_FOR_EACH(i, p.count) {
    double registers[2 * most_numbers];
    for (U32 k = 0; k < p.program.inputs; ++k)
      registers[k] = as_double(p.format, p.inputs[(U64{k} * p.count) + i]);
    const auto expected = __builtin_bit_cast(U64, run_program(p.program, registers));
    const auto got = __builtin_bit_cast(U64, as_double(p.program.result, p.results[i]));
    const bool right = got == expected || (p.either_zero && (got | expected) << 1U == 0);
    if (!right && wrong++ == 0) least = p.start + i;
  }
  if (wrong == 0) return;
#if LASTBIT_ON_GPU
  atomicAdd(&p.wrong[0], wrong);
  atomicMin(&p.wrong[1], least);
#else
  __atomic_fetch_add(&p.wrong[0], wrong, __ATOMIC_RELAXED);
  U64 seen = __atomic_load_n(&p.wrong[1], __ATOMIC_RELAXED);
  while (least < seen &&
         !__atomic_compare_exchange_n(&p.wrong[1], &seen, least, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

#endif

}  // namespace lastbit::kernels
