// Runs one program several times, unwatched.
#pragma once

#include "causes/experiment.h"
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

// Stops at a run that fails. Adds to the program's foreign files those that change while it is not running.
Repetition repeat_plainly(Program& program, unsigned runs, const OnProgress& progress = {},
                          const Strings& environment = {},
                          const std::function<void(const RunOutcome&)>& on_success = {});

// The same as an experiment, whose positions are the runs that differ from the first.
class PlainRuns final : public Experiment {
 public:
  PlainRuns(Program& program, unsigned least_runs) : program_(program), least_runs_(least_runs) {}

  static Observation observation_of(const Repetition& seen) {
    return {seen.runs, seen.distinct, seen.differing};
  }
  [[nodiscard]] Interventions interventions() const override { return {.streams = true}; }
  Observation observe(const Conditions& conditions, unsigned runs) override;
  [[nodiscard]] Positions compare(const Observation& one, const Observation& other) const override;

 private:
  Program& program_;
  unsigned least_runs_;
};

}  // namespace lastbit::drift
