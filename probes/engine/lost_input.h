// Finds the inputs on which a subject crashes or hangs.
#pragma once

#include "probes/engine/sweep.h"

namespace lastbit {

// Adds a cause to the result of a lost sweep, with the least such input as its witness if reruns find one. If
// few inputs crash, all the others are run too, and the result gets a digest of both.
void find_lost_inputs(Result& result, const WorkerEnd& end, const TargetChoice& choice, const Probe& probe,
                      const SweepOptions& options);

}  // namespace lastbit
