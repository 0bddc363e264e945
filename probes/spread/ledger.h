// Runs one process's portion of a sweep's jobs, and keeps what they have done, in a checkpoint if there is
// one.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>

#include "probes/spread/portion.h"
#include "targets/jobs.h"

namespace lastbit {

class Counter;
struct SharedBinary;
struct SweepOptions;

// A job of a sweep. One of its two functions is set.
struct SweepJob {
  Result label;
  std::shared_ptr<SharedBinary> binary;  // Null for a job that cannot run.
  std::function<Report()> run_whole;
  std::function<std::unique_ptr<Counter>()> make_counter;
};

struct SweepPlan {
  Portable<std::vector<SweepJob>(Target&, Heartbeat&)> jobs;
  std::function<void(Result&, const WorkerEnd&)> investigate;
  unsigned most_at_once = 1;  // As in JobPlan, unless there is a ledger.
};

class Ledger {
 public:
  // `heading` has the command, the environment and the request. Reads the checkpoint, if one is named and
  // exists. Throws InputError if that is some other file, or another sweep's.
  Ledger(Report heading, Portion portion, Path checkpoint);

  // As run_jobs. Each call is a stage, and every portion must make the same calls.
  void run(const TargetChoice& choice, const SweepPlan& plan, const Supervision& supervision,
           const std::vector<Result>& if_unavailable, Report& report);

  // All that this process did. Call it once every stage has run.
  Partial finish();

 private:
  using Key = std::pair<std::uint64_t, std::uint64_t>;  // A stage and a job.

  void note(const Task& task, bool is_finished);
  void save(bool is_finished);

  Report heading_;
  Portion portion_;
  Path checkpoint_;
  std::uint64_t stage_ = 0;
  std::vector<Task> finished_;
  // What the checkpoint holds. A job that was lost has there only what it had done, and is tried again.
  std::map<Key, Task> kept_;
  std::chrono::steady_clock::time_point next_save_;
};

// Runs the plan as a stage of the options' ledger or, if they have none, plainly.
void run_stage(const TargetChoice& choice, const SweepPlan& plan, const SweepOptions& options,
               const std::vector<Result>& if_unavailable, Report& report);

}  // namespace lastbit
