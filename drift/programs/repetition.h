// Runs one program several times, unwatched.
#pragma once

#include "drift/programs/change.h"

namespace lastbit::drift {

struct Repetition {
  RunOutcome first;
  RunOutcome other;  // The first run that differed from it, or else the last.
  unsigned runs = 0;
  unsigned differing = 0;  // Runs that differ from the first.
  unsigned distinct = 0;
  OutputChange change;          // From `first` to `other`, with the doubts of every run.
  std::uint64_t max_steps = 0;  // From the first run to any other.
  std::string trouble;          // Of the last run.
};

// Stops at a run that fails, and once runs have differed and taken `enough` in all. Adds to the program's
// foreign files those that change while it is not running.
Repetition repeat_plainly(Program& program, unsigned runs, const OnProgress& progress = {},
                          Seconds enough = Seconds::max(),
                          const std::function<void(const RunOutcome&)>& on_success = {});

}  // namespace lastbit::drift
