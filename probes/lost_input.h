// Finds the input on which a subject crashes or hangs.
#pragma once

#include "probes/sweep.h"

namespace lastbit {

// Adds a cause to the result of a lost sweep, with the least such input as its witness if reruns find one.
void find_lost_input(Result& result, const WorkerEnd& end, const TargetChoice& choice, const Probe& probe,
                     const SweepOptions& options);

}  // namespace lastbit
