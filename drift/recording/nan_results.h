// Says where the NaNs or infinities that matter were made, and of what.
#pragma once

#include <functional>

#include "drift/recording/nan_trails.h"
#include "drift/replay/nan_replay.h"

namespace lastbit::drift {

// Replays the launches of those stops.
using ReplayStops = std::function<std::map<Stop, NanReplay>(const std::vector<Stop>&)>;

// The first that matters, and if it is an infinity that becomes a NaN, that too. Empty if none matters.
std::vector<Result> nan_results(const Recording& recording, const ReplayStops& replay = {});

// For a command that is about something else.
void warn_of_nans(const Recording& recording, Strings& warnings);

}  // namespace lastbit::drift
