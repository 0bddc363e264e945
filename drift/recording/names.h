// The user's names for an event.
#pragma once

#include "drift/recording/recording.h"
#include "reports/model/details.h"

namespace lastbit::drift {

// Sets the module, the operation, the phase, the step and the stack, as far as they are known.
void add_names(const Recording& recording, const Event& event, DriftDetails& details);

// Leaves out the frames of CUDA's runtime, its headers and the stubs that nvcc writes for a launch.
Strings users_frames(Strings stack);

std::string phase_name(wire::Phase phase);

}  // namespace lastbit::drift
