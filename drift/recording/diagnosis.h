// The sources of difference between two recordings, as results.
#pragma once

#include "drift/recording/launch_causes.h"

namespace lastbit::drift {

// By a kernel's symbol, and how many of its launches came before.
using Replays = std::map<std::pair<std::string, Index>, Replay>;

Replays replays_in(const Recording& recording);

// One result for each source, in the order of the divergence. It is `fail` if it reaches the host, `allowed`
// if it does not, and `inconclusive` if the host may only be passing on a difference that it had received.
std::vector<Result> diagnose(const Recording& a, const Recording& b, const Divergence& divergence,
                             const Replays& replays = {});

// What this recording could not see, as a sentence.
std::string blind_spots_text(const Strings& blind_spots);

// Adds the results and the warnings of `lastbit diff`.
void diff_recordings(const Recording& a, const Recording& b, Report& report);

}  // namespace lastbit::drift
