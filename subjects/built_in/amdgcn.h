// One of AMD's instructions as an expression, with nothing that the compiler would add around it.
#pragma once

#define LASTBIT_AMDGCN_2(instruction, x, y)                         \
  [&] {                                                             \
    decltype(x) result;                                             \
    asm(instruction " %0, %1, %2" : "=v"(result) : "v"(x), "v"(y)); \
    return result;                                                  \
  }()
