// The authority on what an encoding means and how a real number rounds. It computes with MPFR alone.
#pragma once

#include "semantics/format.h"
#include "semantics/real.h"
#include "semantics/rounding.h"

namespace lastbit {

// Exact. A NaN loses its sign and payload.
Real decode(Value value);

struct Rounded {
  Value value;
  // The format cannot stand for the number: it overflowed, or is an infinity or a NaN that the format lacks.
  bool out_of_range = false;
};

// Rounds once. Where a format has no way to say "too large" (integers, fp6, fp4) it saturates. NaN gives 0
// in an integer and the largest positive value in fp6 and fp4. e8m0 takes the absolute value, clips at its
// least value, and overflows to NaN in every direction. docs/commands.md gives the sources.
Rounded round_to(const Format& format, const Real& exact, Rounding mode = Rounding::nearest_even,
                 Overflow overflow = Overflow::ieee);

}  // namespace lastbit
