#include "targets/jobs.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <thread>

#include "reports/json/json.h"

namespace lastbit {
namespace {

bool is_last(const Report& message) { return !message.partial || message.partial->is_finished; }

Result raised(Result label, const Raised& error) {
  label.verdict = Verdict::fail;
  label.summary = fmt::format("It raised {}", error.what());
  if (error.inputs.empty()) return label;
  label.witnesses = {{.inputs = error.inputs, .text = "it raises on " + error.inputs_text}};
  label.causes = {{.detail = "it raises on an array that holds nothing else. No other result was checked",
                   .witness = label.witnesses[0]}};
  return label;
}

Report outcome_of(const Job& job) {
  try {
    return job.run();
  } catch (const Undecided& reason) {
    return {.results = {undecided(job.label, reason)}};
  } catch (const Raised& error) {
    return {.results = {raised(job.label, error)}};
  }
}

// Their messages go in their order.
void run_side_by_side(std::span<const Job> jobs, Device& device, unsigned lanes, WorkerLink& link) {
  std::vector<std::promise<std::string>> messages(jobs.size());
  std::vector<std::future<std::string>> awaited;
  awaited.reserve(jobs.size());
  for (std::promise<std::string>& message : messages) awaited.push_back(message.get_future());
  std::atomic<std::size_t> next = 0;
  const auto take_jobs = [&] {
    bool has_lane = false;
    for (std::size_t i = next++; i < jobs.size(); i = next++) {
      try {
        if (!std::exchange(has_lane, true)) device.enter_lane();
        messages[i].set_value(to_json(outcome_of(jobs[i])));
      } catch (...) {
        next = jobs.size();
        messages[i].set_exception(std::current_exception());
      }
    }
  };
  std::vector<std::jthread> threads(lanes);
  for (std::jthread& thread : threads) thread = std::jthread(take_jobs);
  for (std::future<std::string>& message : awaited) {
    link.heartbeat.start(0);
    link.send(message.get());
  }
}

// A worker's first message holds its target and every job's label; each later one, a job's results.
void work(const TargetChoice& choice, const decltype(JobPlan::jobs)& plan, std::size_t first,
          unsigned most_at_once, WorkerLink& link) {
  const auto target = std::make_shared<Target>(open_target(choice));
  const auto jobs = std::make_shared<std::vector<Job>>(plan(*target, link.heartbeat));
  // A worker never frees them: taking a GPU context down in order is slow, and the process is about to end.
  if (choice.python.use != PythonUse::in_caller) [[maybe_unused]]
    static const auto* const kept = new std::pair(target, jobs);
  Report opening{.environment = {.targets = {target->record()}}};
  for (const Job& job : *jobs) opening.results.push_back(job.label);
  link.send(to_json(opening));
  const std::span<const Job> left = std::span(*jobs).subspan(first);
  if (const unsigned lanes = std::min({target->device->info().lanes, target->threads, most_at_once});
      lanes > 1)
    return run_side_by_side(left, *target->device, lanes, link);
  for (const Job& job : left) {
    link.heartbeat.start(0);
    for (bool is_done = false; !is_done;) {
      const Report report = outcome_of(job);
      is_done = is_last(report);
      link.send(to_json(report));
    }
  }
}

class Supervisor {
 public:
  Supervisor(const Supervision& supervision, Report& report) : supervision_(supervision), report_(report) {}

  void run(const TargetChoice& choice, const JobPlan& plan) {
    const WorkerWatch watch{supervision_.timeout, [&](std::string_view text) { receive(text, plan); },
                            [&](const Heartbeat& heartbeat) { show(heartbeat); }, choice.python.use};
    // That of jobs that ran at once, until one of them is lost alone.
    std::optional<Result> unexplained;
    unsigned at_once = choice.threads > 1 ? plan.most_at_once : 1;
    do {
      planned_ = false;
      WorkerEnd end;
      try {
        end = run_in_worker({named<work>, choice, plan.jobs, next_, at_once}, watch);
      } catch (const Unavailable&) {
        if (!planned_ || std::exchange(at_once, 1) == 1) throw;
        continue;
      }
      if (end.kind == WorkerEnd::Kind::finished) break;
      if (!planned_) {
        throw Unavailable("while opening the target and compiling, the worker process " +
                          (end.detail.empty() ? "stopped answering" : end.detail));
      }
      if (next_ == labels_.size()) break;
      Result result = lost(labels_[next_], end, supervision_.timeout);
      if (std::exchange(at_once, 1) > 1) {
        unexplained = result;
        continue;
      }
      unexplained.reset();
      ++next_;
      if (plan.investigate) plan.investigate(result, end);
      report_.results.push_back(result);
    } while (next_ < labels_.size());
    if (!unexplained) return;
    unexplained->verdict = Verdict::inconclusive;
    unexplained->summary += " It was running beside those that follow it, and each of them finished alone.";
    report_.results.push_back(*unexplained);
  }

  // The jobs that are known and have no result.
  [[nodiscard]] std::vector<Result> remaining() const {
    return {labels_.begin() + static_cast<std::ptrdiff_t>(next_), labels_.end()};
  }

 private:
  void receive(std::string_view text, const JobPlan& plan) {
    Report message = report_from_json(text, "the worker's message");
    if (std::exchange(planned_, true)) {
      append(report_.results, message.results);
      append(report_.costs, std::move(message.costs));
      if (is_last(message)) ++next_;
      if (message.partial) plan.on_partial(*message.partial, message.results.size());
      return;
    }
    labels_ = std::move(message.results);
    append_once(report_.environment.targets, message.environment.targets.at(0));
  }

  void show(const Heartbeat& heartbeat) const {
    if (!supervision_.on_progress) return;
    const double part = heartbeat.fraction();
    if (!planned_) {
      supervision_.on_progress("compiling", part);
    } else if (next_ < labels_.size()) {
      supervision_.on_progress(labels_[next_].id + " " + labels_[next_].subject,
                               (static_cast<double>(next_) + part) / static_cast<double>(labels_.size()));
    }
  }

  const Supervision& supervision_;
  Report& report_;
  std::vector<Result> labels_;
  std::size_t next_ = 0;
  bool planned_ = false;
};

}  // namespace

Result lost(Result label, const WorkerEnd& end, Seconds timeout) {
  const bool hung = end.kind == WorkerEnd::Kind::hung;
  label.verdict = hung ? Verdict::inconclusive : Verdict::fail;
  label.summary = hung ? fmt::format(
                             "It did not return within the timeout of {:g} s and was stopped; if it is only "
                             "slow, raise --timeout.",
                             timeout.count())
                       : fmt::format("It crashed: the process {}.", end.detail);
  return label;
}

Result undecided(Result label, const Undecided& reason) {
  label.verdict = Verdict::inconclusive;
  label.summary = fmt::format("Not decided: {}.", reason.what());
  return label;
}

void run_jobs(const TargetChoice& choice, const JobPlan& plan, const Supervision& supervision,
              std::vector<Result> if_unavailable, Report& report) {
  Supervisor supervisor(supervision, report);
  try {
    supervisor.run(choice, plan);
  } catch (const Unavailable& error) {
    if (!supervisor.remaining().empty()) if_unavailable = supervisor.remaining();
    for (Result& result : if_unavailable) {
      if (result.target.empty()) result.target = choice.name;
      result.evidence.reset();
      result.verdict = Verdict::unavailable;
      result.summary = fmt::format("Not run: {}.", error.what());
      report.results.push_back(result);
    }
  }
}

}  // namespace lastbit
