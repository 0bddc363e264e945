// Runs a recorded launch under NVIDIA's racecheck, which finds accesses to shared memory that no barrier
// separates.
#pragma once

#include "causes/kernel_experiment.h"

namespace lastbit::drift {

// `sass` is the kernel's, with source lines. Nothing if compute-sanitizer is missing or fails. If it takes
// over 20 s, it gets a few of the blocks instead.
std::optional<std::vector<Race>> racecheck(const Path& snapshot, const Path& aids, std::string_view sass);

// The errors in a report of `--racecheck-report analysis`. Warnings, which are within one warp, are left out.
std::vector<Race> read_races(std::string_view report, std::string_view sass);

}  // namespace lastbit::drift
