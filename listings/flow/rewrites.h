// Finds the values that two builds both compute, in ways that are equal in exact arithmetic and round
// differently.
#pragma once

#include <vector>

#include "listings/flow/difference.h"

namespace lastbit::flow {

struct Rewrite {
  enum class Kind : std::uint8_t {
    fused,
    unfused,
    fused_otherwise,
    regrouped,
    reciprocal,
    other_format,
    other_formula
  };
  Kind kind;
  NodeId before;
  NodeId after;
};

// Beside a regrouping or another format, `other_formula` says that the two are not equal in exact arithmetic
// throughout.
std::vector<Rewrite> rewrites_between(const Side& before, const Side& after);

// Whether they have the same floating-point operations on the same values, whatever the code around those.
bool have_same_arithmetic(const Side& before, const Side& after);

// The bits that the code sets in the x86's MXCSR, whatever it held.
std::uint64_t forced_mode_bits(const Graph& graph);

}  // namespace lastbit::flow
