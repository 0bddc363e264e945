// Finds inputs on which one subject gives different bits on different targets.
#pragma once

#include <vector>

#include "probes/engine/sweep.h"

namespace lastbit {

// Follows the runs that filled the report. Each subject that two targets ran is run again on all of them, on
// special values and on every witness that any found. It adds nothing for a single target.
void find_disagreements(const std::vector<TargetChoice>& choices, const ProbeSet& swept,
                        const SweepOptions& options, Report& report);

}  // namespace lastbit
