// Runs formulas under each flag set and compiler, and traces each change in their bits to its flags.
#pragma once

#include <vector>

#include "probes/contraction/formula.h"
#include "probes/engine/sweep.h"

namespace lastbit {

struct MatrixRequest {
  std::vector<Formula> formulas;
  Strings more_compilers;  // Each is compared with the target's own, and then with itself under each set.
  SweepOptions options;
  Strings preprocessing;  // -I and -D: needed by every build, and not under test.
};
LASTBIT_SENDABLE(MatrixRequest, formulas, more_compilers, options, preprocessing)

// One result for each formula, compiler and flag set.
void run_flag_matrix(const TargetChoice& choice, const MatrixRequest& request, Report& report);

// Adds a warning for each flag set whose results all passed.
void warn_of_idle_flag_sets(Report& report);

}  // namespace lastbit
