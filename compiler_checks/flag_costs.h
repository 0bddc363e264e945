// What each flag set costs a function in accuracy.
#pragma once

#include "probes/engine/sweep.h"

namespace lastbit {

// One sweep for each flag set. On the host it takes a sample in place of 2^32 inputs, unless told otherwise.
// Throws InputError if the selection is not of arithmetic or a math function.
void run_flag_costs(const TargetChoice& choice, const Selection& selection, SweepOptions options,
                    Report& report);

}  // namespace lastbit
