// The contract.* probes: finds which product each formula fuses, then confirms that on many random rows.
#pragma once

#include <vector>

#include "probes/contraction/formula.h"
#include "probes/engine/sweep.h"

namespace lastbit {

void sweep_contractions(const TargetChoice& choice, const std::vector<Formula>& formulas,
                        const SweepOptions& options, Report& report);

}  // namespace lastbit
