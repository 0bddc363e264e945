// The seeded rows that a formula is run on.
#pragma once

#include "probes/contraction/formula.h"

namespace lastbit {

// The first rows, on which MPFR evaluates each candidate.
inline constexpr std::size_t deciding_rows = 192;

Rows make_rows(const Formula& formula, const std::vector<const Format*>& formats, std::uint64_t seed);

}  // namespace lastbit
