// The parameters of the kernels that run and check formulas: functions of several numbers.
#pragma once

#include "probes/kernels/words.h"

namespace lastbit::kernels {

// Rows come in whole blocks of this many. Number k of row i is at [k * count + i].
constexpr U32 formula_block = 1024;
constexpr U32 most_numbers = 24;
// Stands for each result of a row on which the function threw. As an f64 it is a signalling NaN, which no
// arithmetic gives.
constexpr U64 thrown_mark = 0xfff4'7468'7265'7721;

enum class NumberKind : U8 { f64, f32, f16, bf16, i32, u32, i64, u64, truth };

struct FormulaShape {
  U32 inputs;
  U32 outputs;
  NumberKind input_kinds[most_numbers];
  NumberKind output_kinds[most_numbers];
};

struct FormulaParameters {
  const U64* inputs;
  U64* outputs;
  U32 count;
  FormulaShape* shape;  // If not null, the kernel only fills this in.
  bool rethrows;        // An exception leaves the kernel, instead of a mark in its row.
};

struct Precision {
  int fraction_bits;
  int bias;
  int width;
};

enum class StepKind : U8 { copy, negate, add, subtract, multiply, fma };

// Reads registers, and writes the one after those of the inputs and the earlier steps.
struct Step {
  StepKind kind;
  U8 operands[3];
  Precision precision;
};

struct Program {
  U32 inputs;
  U32 length;
  Step steps[most_numbers];
  Precision result;
};

struct ConfirmParameters {
  Precision format;
  Program program;
  U64 seed;
  U64 start;  // The number of the first row.
  U32 count;
  bool either_zero;  // The flags let the compiler ignore the sign of zero.
  U64* inputs;
  const U64* results;
  U64* wrong;  // How many rows, then the least of their numbers.
};

}  // namespace lastbit::kernels
