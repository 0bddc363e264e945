// Whether one of two launches that do the same job works in a narrower format.
#pragma once

#include "drift/recording/launch_causes.h"

namespace lastbit::drift {

std::optional<Cause> reduced_precision(const LaunchInRecording& a, const LaunchInRecording& b);

}  // namespace lastbit::drift
