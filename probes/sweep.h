// Sweeps on a target: of the built-in probes that patterns choose, of the survey's, or of the user's
// function.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "probes/probe.h"
#include "reports/result.h"
#include "targets/jobs.h"

namespace lastbit {

struct SweepOptions {
  Strings inputs;  // The input sets to run; empty for each probe's usual ones.
  Strings flags;
  std::uint64_t seed = 1;
  Supervision supervision;
  bool brief = false;  // On the host, leave out the 2^32 pairs of a 16-bit min or max.
};

// Probes that were asked for together. If the target offers none of them, that is a result.
struct Selection {
  std::string name;
  std::vector<Probe> probes;
};

// One selection a pattern. Throws InputError for a pattern or a subject that matches nothing anywhere.
std::vector<Selection> select_probes(const Strings& patterns, const std::string& subject_pattern);
Selection survey_probes();
// `function` is FILE:FUNCTION. Throws InputError.
Selection user_probe(const std::string& function, const std::string& id);

// Throws InputError for an input set that none of the probes has.
void sweep(const TargetChoice& choice, const std::vector<Selection>& selections, const SweepOptions& options,
           Report& report);

}  // namespace lastbit
