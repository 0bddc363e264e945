// One PTX instruction as an expression. The letters are the register classes of the result and the operands.
#pragma once

#define LASTBIT_PTX_1(instruction, Result, to, from, x)     \
  [&] {                                                     \
    Result result;                                          \
    asm(instruction " %0, %1;" : "=" to(result) : from(x)); \
    return result;                                          \
  }()

#define LASTBIT_PTX_2(instruction, Result, both, x, y)                     \
  [&] {                                                                    \
    Result result;                                                         \
    asm(instruction " %0, %1, %2;" : "=" both(result) : both(x), both(y)); \
    return result;                                                         \
  }()
