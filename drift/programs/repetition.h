// Runs one program several times, unwatched.
#pragma once

#include "drift/programs/change.h"

namespace lastbit::drift {

struct Repetition {
  RunOutcome first;
  RunOutcome other;  // The first run that differed from it, or else the last.
  unsigned runs = 0;
  unsigned distinct = 0;
  OutputChange change;      // From `first` to `other`, with the doubts of every run.
  OutputChange in_results;  // The first change in more than timings, dates and process ids.
  unsigned differing_in_results = 0;
  std::uint64_t max_steps = 0;  // From the first run to any other.
  std::string trouble;          // Of the last run.
};

// The program, with timings, dates and process ids left out of its output.
Program without_incidentals(Program program);

std::chrono::system_clock::time_point start_of_next_second();

struct Pacing {
  Seconds enough = Seconds::max();  // It stops once results have differed, and the runs have taken this long.
  // If the runs agree, the last starts in a later second than the first ended, since time(0) is a common
  // seed.
  bool spans_a_second = false;
};

// Stops at a run that fails. Adds to the program's foreign files those that change while it is not running.
Repetition repeat_plainly(Program& program, unsigned runs, const OnProgress& progress = {},
                          Pacing pacing = {}, const std::function<void(const RunOutcome&)>& on_success = {});

}  // namespace lastbit::drift
