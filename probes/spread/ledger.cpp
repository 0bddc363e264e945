#include "probes/spread/ledger.h"

#include "probes/spread/progress.h"
#include "probes/spread/spread.h"
#include "reports/json/json.h"
#include "targets/build_identity.h"

namespace lastbit {
namespace {

using Clock = std::chrono::steady_clock;

Report message_of(const Task& task, std::vector<Result> results, bool is_finished) {
  return {.results = std::move(results), .partial = Partial{.is_finished = is_finished, .tasks = {task}}};
}

Job plain_job(const SweepJob& job, Heartbeat& heartbeat) {
  if (job.run_whole) return {job.label, job.run_whole};
  return {job.label, [job, &heartbeat] {
            JobProgress progress(job.make_counter(), {.label = job.label}, {}, heartbeat);
            progress.advance(Seconds::max());
            return Report{.results = progress.results()};
          }};
}

// What a worker needs of the ledger.
struct StageState {
  std::uint64_t number = 0;
  Portion portion;
  Path checkpoint;
  Report kept;  // With the checkpoint's tasks of this stage.
};
LASTBIT_SENDABLE(StageState, number, portion, checkpoint, kept)

Job job_for(const StageState& stage, const SweepJob& job, Task task, Heartbeat& heartbeat) {
  const std::vector<Task>& earlier = stage.kept.partial->tasks;
  if (const auto old = std::ranges::find(earlier, task.job, &Task::job); old != earlier.end()) {
    Task kept = *old;
    // A checkpoint of release 0.1 does not name the compilers' run-time libraries.
    if (task.build.starts_with(kept.build + "+")) kept.build = task.build;
    if (const std::string change = difference_in(kept, task); !change.empty()) {
      throw InputError("'{}' is the checkpoint of another build: {}; delete it to start afresh",
                       stage.checkpoint.string(), change);
    }
    const Task fresh = std::exchange(task, kept);
    task.label = fresh.label;
    task.machine = fresh.machine;
    for (Result& result : task.results) result.target = task.label.target;
  }
  if (job.run_whole) {
    return {job.label, [task, run = job.run_whole, is_ours = stage.portion.takes(task.job)]() mutable {
              task.size = 1;
              if (is_ours && std::exchange(task.end, 1) == 0) task.results = run().results;
              return message_of(task, task.results, true);
            }};
  }
  return {job.label, [&stage, task, &heartbeat, make = job.make_counter,
                      progress = std::shared_ptr<JobProgress>(), is_announced = false]() mutable {
            // Should the subject crash, its build is then on record.
            if (!std::exchange(is_announced, true)) return message_of(task, {}, false);
            try {
              if (!progress) progress = std::make_shared<JobProgress>(make(), task, stage.portion, heartbeat);
            } catch (const InputError& error) {
              throw InputError("cannot resume from '{}': {}", stage.checkpoint.string(), error.what());
            }
            const bool is_finished =
                progress->advance(stage.checkpoint.empty() ? Seconds::max() : Seconds(0.1));
            Report message = message_of(
                progress->task(), is_finished ? progress->results() : std::vector<Result>{}, is_finished);
            if (is_finished) progress.reset();
            return message;
          }};
}

std::vector<Job> stage_jobs(const StageState& stage, const decltype(SweepPlan::jobs)& plan, Target& target,
                            Heartbeat& heartbeat) {
  std::vector<Job> all;
  std::map<const SharedBinary*, std::string> builds;
  for (const SweepJob& job : plan(target, heartbeat)) {
    std::string& build = builds[job.binary.get()];
    if (job.binary && build.empty()) build = identity_of_build(*target.device, job.binary->bytes);
    all.push_back(
        job_for(stage, job, {stage.number, all.size(), job.label, target.record(), build}, heartbeat));
  }
  return all;
}

}  // namespace

Ledger::Ledger(Report heading, Portion portion, Path checkpoint)
    : heading_(std::move(heading)), portion_(std::move(portion)), checkpoint_(std::move(checkpoint)) {
  if (checkpoint_.empty()) return;
  require_writable(checkpoint_);
  const std::string name = checkpoint_.string();
  std::error_code absent;
  if (std::filesystem::exists(checkpoint_, absent) && !std::filesystem::is_regular_file(checkpoint_))
    throw InputError("--resume needs a plain file, and '{}' is not one", name);
  if (std::filesystem::file_size(checkpoint_, absent) != 0 && !absent) {
    const Report old = read_report(checkpoint_);
    if (!old.partial || !old.partial->is_checkpoint)
      throw InputError("'{}' is a report, not a checkpoint; give --resume a file of its own", name);
    if (const std::string change = difference_in(old.partial->request, heading_.partial->request);
        !change.empty()) {
      throw InputError(
          "'{}' is the checkpoint of another sweep: {}; run the command that made it, or name another file",
          name, change);
    }
    for (const Task& task : old.partial->tasks) kept_[{task.stage, task.job}] = task;
  } else {
    save(false);
  }
}

void Ledger::run(const TargetChoice& choice, const SweepPlan& plan, const Supervision& supervision,
                 const std::vector<Result>& if_unavailable, Report& report) {
  const std::size_t first_task = finished_.size();
  std::size_t accounted = report.results.size();
  Task latest;
  // A result that came with no task is of a job that was lost, undecided or could not run.
  const auto account_up_to = [&](std::size_t end) {
    for (; accounted < end; ++accounted) {
      const Result& result = report.results[accounted];
      Task lost{.stage = stage_, .job = finished_.size() - first_task, .label = result, .results = {result}};
      if (latest.stage == lost.stage && latest.job == lost.job) {
        lost.machine = latest.machine;
        lost.build = latest.build;
      }
      finished_.push_back(lost);
    }
  };
  StageState stage{stage_, portion_, checkpoint_, {.partial = Partial()}};
  for (const auto& [key, task] : kept_) {
    if (task.stage == stage_) stage.kept.partial->tasks.push_back(task);
  }
  const auto on_partial = [&](const Partial& partial, std::size_t its_results) {
    account_up_to(report.results.size() - its_results);
    accounted += its_results;
    latest = partial.tasks.at(0);
    note(latest, partial.is_finished);
  };
  run_jobs(choice, {{named<stage_jobs>, stage, plan.jobs}, plan.investigate, on_partial}, supervision,
           if_unavailable, report);
  account_up_to(report.results.size());
  ++stage_;
}

void Ledger::note(const Task& task, bool is_finished) {
  if (is_finished) finished_.push_back(task);
  if (checkpoint_.empty()) return;
  Task& kept = kept_[{task.stage, task.job}];
  if (std::exchange(kept, task) != task && Clock::now() >= next_save_) save(false);
}

// Saving takes at most a tenth of the time, however large the file grows.
void Ledger::save(bool is_finished) {
  const auto started = Clock::now();
  Report report = heading_;
  report.partial->is_checkpoint = true;
  report.partial->is_finished = is_finished;
  for (const auto& [key, task] : kept_) {
    report.partial->tasks.push_back(task);
    append_once(report.environment.targets, task.machine);
  }
  write_file(checkpoint_, to_json(report), Keeping::durable);
  next_save_ = started + (10 * (Clock::now() - started));
}

Partial Ledger::finish() {
  const bool lost_none = std::ranges::all_of(finished_, [](const Task& task) { return task.size != 0; });
  if (!checkpoint_.empty()) save(lost_none);
  Partial partial = heading_.partial.value();
  partial.is_finished = true;
  partial.tasks = std::move(finished_);
  return partial;
}

void run_stage(const TargetChoice& choice, const SweepPlan& plan, const SweepOptions& options,
               const std::vector<Result>& if_unavailable, Report& report) {
  if (options.ledger != nullptr)
    return options.ledger->run(choice, plan, options.supervision, if_unavailable, report);
  const auto jobs = [](const decltype(SweepPlan::jobs)& planned, Target& target, Heartbeat& heartbeat) {
    std::vector<Job> all;
    for (const SweepJob& job : planned(target, heartbeat)) all.push_back(plain_job(job, heartbeat));
    return all;
  };
  run_jobs(choice,
           {.jobs = {jobs, plan.jobs}, .investigate = plan.investigate, .most_at_once = plan.most_at_once},
           options.supervision, if_unavailable, report);
}

}  // namespace lastbit
