// Divides a sweep among shards, MPI ranks and GPUs, and puts the ranks' and the GPUs' parts together.
#pragma once

#include <functional>

#include "probes/engine/sweep.h"

namespace lastbit {

struct Spread {
  Strings request;  // Whatever decides the results, a setting a line.
  std::uint64_t shard = 1;
  std::uint64_t shards = 1;
  bool is_sharded = false;
  Path checkpoint;  // Empty for none. Each further rank or GPU adds its number to the name.
};

// Sweeps the probes on each target and flag set, in each process that takes part, and fills in the report.
// Afterwards each target names one device. False in a rank other than the first, which has nothing to report.
bool run_spread(const Spread& spread, std::vector<TargetChoice>& targets, const ProbeSet& probes,
                const SweepOptions& options, Report& report);

}  // namespace lastbit
