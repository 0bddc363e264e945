// How many registers the operands of a SASS instruction span.
#pragma once

#include <vector>

#include "listings/sass/operands.h"

namespace lastbit::sass {

// For each operand that is not a predicate. The last applies to all that follow.
using Widths = std::vector<unsigned>;

Widths single_widths(const Access& x);
Widths double_widths(const Access& x);
// One, unless a modifier says 64 bits.
Widths plain_widths(const Access& x);
Widths multiply_widths(const Access& x);
Widths conversion_widths(const Access& x);
Widths match_widths(const Access& x);
Widths access_widths(const Access& x);
Widths matrix_widths(const Access& x);
Widths warpgroup_widths(const Access& x);
// An upper bound.
Widths widest_widths(const Access& x);

// Of a load or a store.
std::uint32_t access_bytes(const Access& x);

}  // namespace lastbit::sass
