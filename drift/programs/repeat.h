// `lastbit repeat`: whether a program gives the same bits each time, and if not, which kernel is why.
#pragma once

#include "drift/programs/program.h"

namespace lastbit::drift {

// What some runs of one program gave.
struct Repetition {
  Outcome first;
  unsigned runs = 0;
  unsigned distinct = 0;
  Change change;                // From the first run to the first that differed from it.
  std::uint64_t max_steps = 0;  // From the first run to any other.
  bool errors_vary = false;
  std::string trouble;  // Of the last run.
};

// Stops at a run that fails.
Repetition repeat_plainly(const Program& program, unsigned runs, const Progress& progress = {},
                          const Strings& environment = {});

void repeat(const Program& program, unsigned runs, const Progress& progress, Report& report);

}  // namespace lastbit::drift
