// Runs a command's work on a target, in a worker process. A job that crashes or hangs becomes a result, and
// a new worker carries on with the next.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "reports/model/result.h"
#include "support/worker.h"
#include "targets/target.h"

namespace lastbit {

struct Job {
  Result label;  // Says what the job is about, should it be lost.
  // Its results and costs are kept. It is called again for as long as it returns an unfinished `partial`.
  std::function<Report()> run;
};

struct Supervision {
  Seconds timeout{10};  // The longest that running code may go without finishing a step.
  // What is under way, and the fraction of all the work that is done.
  std::function<void(const std::string&, double)> on_progress;

  // A worker shows no progress.
  template <class Archive>
  void serialize(Archive& archive) {
    archive(timeout);
  }
};

struct JobPlan {
  // Called in each new worker, and must give the same jobs each time.
  Portable<std::vector<Job>(Target&, Heartbeat&)> jobs;
  // Called outside the worker, to add what can be learned about a lost job. Optional.
  std::function<void(Result&, const WorkerEnd&)> investigate;
  // Called outside the worker with each `partial` that a job returns, and the number of results that came
  // with it.
  std::function<void(const Partial&, std::size_t)> on_partial;
  // So many jobs may run at once, if the device has as many lanes; none may then return a `partial`. After a
  // crash, a hang or a lack of memory, they run one by one.
  unsigned most_at_once = 1;
};

// Adds the target and its results to the report. A target that cannot be used adds `if_unavailable` with the
// reason filled in.
void run_jobs(const TargetChoice& choice, const JobPlan& plan, const Supervision& supervision,
              std::vector<Result> if_unavailable, Report& report);

// The result for work whose worker crashed or hung.
Result lost(Result label, const WorkerEnd& end, Seconds timeout);

// The result for something that a model could not decide.
Result undecided(Result label, const Undecided& reason);

}  // namespace lastbit
