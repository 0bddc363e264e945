// The operations that an expression can use, one row each.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "semantics/real.h"

namespace lastbit {

enum class Op : std::uint8_t {
  variable,
  literal,
  cast,
  negate,
  add,
  subtract,
  multiply,
  divide,
  fma,
  call,
  sum
};

using RealOperands = std::array<mpfr_srcptr, 3>;

// A function of the C library, or an operator.
struct Function {
  std::string_view name;  // Without a suffix.
  int arity;
  // Computes into the first argument, and returns MPFR's ternary value.
  int (*compute)(mpfr_ptr, const RealOperands&, mpfr_rnd_t);
  bool may_be_approximate;      // Libraries or flags do not always round it correctly.
  std::string_view expression;  // If that is what defines it. One of the user's has no `compute`.
};

// The functions that an expression can call.
std::span<const Function> all_functions();
// The operations of IEEE 754's section 5 that an id can name.
std::span<const Function> arithmetic_functions();

// Turns a result that was rounded toward zero, with this ternary value, into one rounded to odd.
void make_odd(Real& x, int inexact);

}  // namespace lastbit
