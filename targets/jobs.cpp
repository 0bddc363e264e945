#include "targets/jobs.h"

#include <fmt/core.h>

#include <algorithm>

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

// A worker's first message holds its target and every job's label; each later one, a job's results.
void work(const TargetChoice& choice, const decltype(JobPlan::jobs)& plan, std::size_t first,
          WorkerLink& link) {
  const auto target = std::make_shared<Target>(open_target(choice));
  const auto jobs = std::make_shared<std::vector<Job>>(plan(*target, link.heartbeat));
  // A worker never frees them: taking a GPU context down in order is slow, and the process is about to end.
  if (choice.python.use != PythonUse::in_caller) [[maybe_unused]]
    static const auto* const kept = new std::pair(target, jobs);
  Report opening{.environment = {.targets = {target->record()}}};
  for (const Job& job : *jobs) opening.results.push_back(job.label);
  link.send(to_json(opening));
  for (std::size_t i = first; i < jobs->size(); ++i) {
    link.heartbeat.start(0);
    try {
      for (bool is_done = false; !is_done;) {
        const Report report = (*jobs)[i].run();
        is_done = is_last(report);
        link.send(to_json(report));
      }
    } catch (const Undecided& reason) {
      link.send(to_json({.results = {undecided((*jobs)[i].label, reason)}}));
    } catch (const Raised& error) {
      link.send(to_json({.results = {raised((*jobs)[i].label, error)}}));
    }
  }
}

class Supervisor {
 public:
  Supervisor(const Supervision& supervision, Report& report) : supervision_(supervision), report_(report) {}

  void run(const TargetChoice& choice, const JobPlan& plan) {
    const WorkerWatch watch{supervision_.timeout, [&](std::string_view text) { receive(text, plan); },
                            [&](const Heartbeat& heartbeat) { show(heartbeat); }, choice.python.use};
    do {
      planned_ = false;
      const WorkerEnd end = run_in_worker({named<work>, choice, plan.jobs, next_}, watch);
      if (end.kind == WorkerEnd::Kind::finished) return;
      if (!planned_) {
        throw Unavailable("while opening the target and compiling, the worker process " +
                          (end.detail.empty() ? "stopped answering" : end.detail));
      }
      if (next_ == labels_.size()) return;
      Result result = lost(labels_[next_++], end, supervision_.timeout);
      if (plan.investigate) plan.investigate(result, end);
      report_.results.push_back(result);
    } while (next_ < labels_.size());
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
    const double total = std::max(1.0, static_cast<double>(heartbeat.total));
    const double part = std::min(1.0, static_cast<double>(heartbeat.done) / total);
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
