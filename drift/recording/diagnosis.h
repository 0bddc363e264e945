// The sources of difference between two recordings, as results.
#pragma once

#include <functional>

#include "drift/recording/launch_causes.h"

namespace lastbit::drift {

// By the launch's place among the first recording's events.
using ReplaysByLaunch = std::map<Index, Replay>;

// What `repeat` knows beyond the two recordings.
struct RepeatEvidence {
  bool is_one_program = false;
  ReplaysByLaunch replays;
  // Runs it with no two streams at work at once, if that can show anything.
  std::function<std::optional<proof::Intervention>()> run_in_turn;
};

// One result for each source, failures first. It is `fail` if it reaches the host, `allowed` if it is shown
// not to, and otherwise `inconclusive`. If the host receives different bits, there is at least one failure.
std::vector<Result> diagnose(const Recording& a, const Recording& b, const Divergence& divergence,
                             const RepeatEvidence& trials = {});

inline bool is_failure(const Result& result) { return result.verdict == Verdict::fail; }
inline bool has_confirmed_cause(const Result& result) {
  return std::ranges::any_of(result.causes, is_confirmed);
}

// Adds the results and the warnings of `lastbit diff`.
void diff_recordings(const Recording& a, const Recording& b, Report& report);

}  // namespace lastbit::drift
