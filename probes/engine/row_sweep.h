// Runs sums, matrix instructions and quantizers. Each is one job, as it has no input set to divide.
#pragma once

#include "probes/engine/sweep.h"

namespace lastbit {

// The built-in ones whose ids match. A pattern that is not for them alone, such as "*", matches none.
std::vector<RowProbe> select_rows(const std::string& pattern, const std::string& subject_pattern);

void sweep_rows(const TargetChoice& choice, const ProbeSet& probes, const SweepOptions& options,
                Report& report);

}  // namespace lastbit
