#include "drift/programs/repetition.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <thread>

#include "drift/programs/written_files.h"

namespace lastbit::drift {
namespace {

// Waits about as long as a run takes, and sees which of the files change all the same.
bool find_foreign_files(Program& program, const Strings& files, Seconds duration) {
  std::vector<std::optional<FileState>> before;
  for (const std::string& name : files) before.push_back(state_of(program.command.folder / name));
  std::this_thread::sleep_for(std::clamp(2 * duration, Seconds(0.2), Seconds(5)));
  const std::size_t known = program.foreign_files.size();
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (state_of(program.command.folder / files[i]) != before[i]) program.foreign_files.push_back(files[i]);
  }
  return program.foreign_files.size() > known;
}

}  // namespace

Program without_incidentals(Program program) {
  program.data.log.is_results_only = true;
  return program;
}

// time() reads a clock that lags by a few milliseconds.
std::chrono::system_clock::time_point start_of_next_second() {
  return std::chrono::ceil<std::chrono::seconds>(std::chrono::system_clock::now()) +
         std::chrono::milliseconds(20);
}

Repetition repeat_plainly(Program& program, unsigned runs, const OnProgress& progress, Pacing pacing,
                          const std::function<void(const RunOutcome&)>& on_success) {
  Repetition seen;
  std::set<std::string> other_outputs;
  bool has_waited = false;
  std::chrono::system_clock::time_point next_second;
  for (Seconds spent{}; seen.runs < runs && !(seen.in_results && spent > pacing.enough);) {
    if (pacing.spans_a_second && seen.runs + 1 == runs && !seen.in_results)
      std::this_thread::sleep_until(next_second);
    if (progress) progress(fmt::format("run {}", seen.runs + 1), static_cast<double>(seen.runs) / runs);
    const RunOutcome outcome = run_program(program);
    spent += outcome.duration;
    seen.trouble = outcome.trouble;
    if (++seen.runs == 1) {
      seen.first = outcome;
      next_second = start_of_next_second();
    }
    if (!seen.trouble.empty()) break;
    if (on_success) on_success(outcome);
    if (seen.runs == 1) continue;
    OutputChange change = change_between(seen.first, outcome, program);
    if (!change.differing_files.empty() && !std::exchange(has_waited, true) &&
        find_foreign_files(program, change.differing_files, outcome.duration))
      change = change_between(seen.first, outcome, program);
    seen.max_steps = std::max(seen.max_steps, change.max_steps());
    if (change) {
      other_outputs.insert(change.content.digest);
      OutputChange in_results = change_between(seen.first, outcome, without_incidentals(program));
      seen.differing_in_results += in_results ? 1 : 0;
      if (!seen.in_results) seen.in_results = std::move(in_results);
    }
    if (seen.change) continue;
    if (change.doubts.empty()) change.doubts = seen.change.doubts;
    append_each_once(change.passed_over, seen.change.passed_over);
    append_each_once(change.timed, seen.change.timed);
    seen.change = std::move(change);
    seen.other = outcome;
  }
  seen.distinct = 1 + other_outputs.size();
  return seen;
}

}  // namespace lastbit::drift
