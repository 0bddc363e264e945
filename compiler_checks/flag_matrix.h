// The three ways of `flags`.
#pragma once

#include <string>
#include <vector>
#include "probes/contraction/formula.h"
#include "probes/engine/sweep.h"

namespace lastbit {

// Runs formulas under each flag set and compiler, and traces each change in their bits to its flags.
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

// What each flag set costs a function in accuracy.
// One sweep for each flag set. On the host it takes a sample in place of 2^32 inputs, unless told otherwise.
// Throws InputError if the selection is not of arithmetic or a math function.
void run_flag_costs(const TargetChoice& choice, const Selection& selection, SweepOptions options,
                    Report& report);

// Builds and runs a whole program under each flag set, and traces each change in its output to its flags.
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
