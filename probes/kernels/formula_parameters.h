// The parameters of the kernels that check a formula.
#pragma once

#include "subjects/kernels/parameters.h"

namespace lastbit::kernels {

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
