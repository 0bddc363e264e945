// The time that a report's subjects take by themselves, with nothing checked.
#pragma once

#include "targets/target.h"

namespace lastbit {

// Each built-in cast that ran on 2^32 inputs, once in each lane.
double unchecked_casts(const TargetChoice& choice, const Report& report);
// Each sparse routine, as often as its results say that it ran.
double unchecked_routines(const TargetChoice& choice, const Report& report);

}  // namespace lastbit
