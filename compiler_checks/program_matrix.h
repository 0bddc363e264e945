// Builds and runs a whole program under each flag set, and traces each change in its output to its flags.
#pragma once

#include <string>

#include "probes/engine/sweep.h"

namespace lastbit {

struct ProgramRequest {
  std::string build;  // A shell command that holds {flags}.
  std::string run;
  Seconds limit{600};  // For one run.
  SweepOptions options;
};

// One result for each flag set. The sets are those of the compiler that the build command names, or else of
// the chosen target and compiler. Throws InputError if the program does not build or run without any set.
void run_program_matrix(const TargetChoice& choice, const ProgramRequest& request, Report& report);

}  // namespace lastbit
