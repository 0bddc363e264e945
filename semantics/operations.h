// The operations that an expression can use, one row each.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "semantics/real.h"

namespace lastbit {

enum class Op : std::uint8_t { variable, literal, cast, negate, add, subtract, multiply, divide, fma, call };

// A function of the C library.
struct Function {
  std::string_view name;  // Without a suffix.
  int arity;
  // Computes into the first argument, toward zero, and returns MPFR's ternary value.
  int (*compute)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr);
  bool may_be_approximate;  // Libraries or flags do not always round it correctly.
};

std::span<const Function> all_functions();

}  // namespace lastbit
