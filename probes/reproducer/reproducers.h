// Writes a reproducer for each finding of a sweep, and tries it.
#pragma once

#include "probes/engine/sweep.h"

namespace lastbit {

// Both functions below do nothing if no folder was named.

// Makes the folder. Throws InputError if files cannot be written in it.
void prepare_reproducer_folder(const Path& folder);

// Adds them to the report, with a warning for each that was tried here and did not show its finding.
void write_reproducers(const Path& folder, const std::vector<TargetChoice>& targets, const ProbeSet& subjects,
                       Report& report);

}  // namespace lastbit
