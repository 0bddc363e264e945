#include "probes/engine/lost_input.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <deque>

#include "probes/engine/host_digest.h"
#include "probes/engine/problem.h"
#include "probes/engine/sweeper.h"
#include "probes/functions/function_sweep.h"
#include "reports/json/json.h"

namespace lastbit {
namespace {

constexpr Seconds patience_for_a_hang{1};

// How many parts a range is cut into when a worker is lost on it, and how many workers may be lost in all.
struct Budget {
  std::uint64_t parts;
  unsigned losses;
};
constexpr Budget where_workers_are_cheap{16, 1024};
constexpr Budget where_workers_are_dear{256, 16};

// The inputs of either kind of sweep.
struct EitherInputs {
  EitherInputs(const Specification& swept, const std::string& name, std::uint64_t seed)
      : specification(swept) {
    if (const auto* rule = std::get_if<FunctionRule>(&specification)) {
      of_function.emplace(*rule, name, seed);
    } else {
      set = make_input_set(specification, name, seed);
    }
  }

  [[nodiscard]] std::uint64_t size() const { return of_function ? of_function->size() : set.size(); }

  [[nodiscard]] kernels::Operands operator[](std::uint64_t index) const {
    const kernels::Inputs view = set.view();
    return of_function ? (*of_function)[index] : kernels::InputReader(view, problem.in)(index);
  }

  Specification specification;
  kernels::Problem problem = problem_of(specification);
  InputSet set;
  std::optional<FunctionInputs> of_function;
};

// The subject, compiled for its target.
struct BuiltSubject {
  BuiltSubject(const TargetChoice& choice, const Probe& probe, const SweepOptions& options,
               Heartbeat& heartbeat)
      : target(open_target(choice)),
        compiled(compile_probes(*target.compiler, {probe}, flags_in_force(options, target.compiler->family()),
                                1, heartbeat)
                     .front()) {
    const TimeoutScope timed(heartbeat);
    load_subject(*target.device, compiled);
  }

  Target target;
  CompiledProbe compiled;
};

// Runs it on any range of inputs, for the digest alone.
class Rerun {
 public:
  Rerun(BuiltSubject& built, const EitherInputs& inputs, Heartbeat& heartbeat)
      : target_(built.target),
        subject_(load_subject(*target_.device, built.compiled)),
        inputs_(inputs),
        heartbeat_(heartbeat) {}

  std::uint64_t digest_of(IndexRange range) {
    std::uint64_t digest = 0;
    for (subject_.lane = 0; subject_.lane < subject_.lane_count; ++subject_.lane, ++heartbeat_.beats)
      digest += ((2 * subject_.lane) + 1) * digest_of_lane(range);
    return digest;
  }

 private:
  std::uint64_t digest_of_lane(IndexRange range) {
    const auto* rule = std::get_if<FunctionRule>(&inputs_.specification);
    const bool is_long = range.size() > kernels::filter_tile;
    if (is_long && rule == nullptr) {
      if (!sweeper_) sweeper_ = make_sweeper(target_);
      return sweeper_->sweep(subject_, inputs_.problem, inputs_.set, range, heartbeat_).digest;
    }
    if (is_long && inputs_.of_function->is_exhaustive() && has_filter(*rule)) {
      if (!filter_) filter_ = make_filter(target_);
      const FilterJob job{*rule, no_promise().bound, range.begin, range.end, [](const auto&) {}};
      return filter_->run(subject_, job, heartbeat_).digest;
    }
    std::vector<kernels::Operands> operands;
    for (std::uint64_t index = range.begin; index < range.end; ++index) operands.push_back(inputs_[index]);
    const std::vector<std::uint64_t> got = run_subject(*target_.device, subject_, inputs_.problem, operands);
    return digest_of_results(range.begin, got.data(), sizeof got[0], got.size());
  }

  Target& target_;
  Subject subject_;
  const EitherInputs& inputs_;
  Heartbeat& heartbeat_;
  std::unique_ptr<Sweeper> sweeper_;
  std::unique_ptr<Filter> filter_;
};

// Runs every input in workers. A range on which one is lost is cut up, until single inputs are left.
class LostInputSearch {
 public:
  LostInputSearch(WorkerEnd::Kind kind, const TargetChoice& choice, const Probe& probe,
                  const SweepOptions& options, const std::string& inputs)
      : kind_(kind),
        choice_(choice),
        probe_(probe),
        options_(options),
        inputs_(probe.specification, inputs, options.seed) {}

  // Call it in a worker, whose own workers inherit the subject if it is on the host. A GPU does not survive a
  // fork, so there each opens its own.
  void run(Result& result, bool is_on_host, Heartbeat& heartbeat) {
    if (is_on_host) built_.emplace(choice_, probe_, options_, heartbeat);
    const Budget budget =
        is_on_host && kind_ == WorkerEnd::Kind::crashed ? where_workers_are_cheap : where_workers_are_dear;
    left_ = {{0, inputs_.size()}};
    cut_up_the_first(budget.parts);
    for (unsigned losses = 0;
         losses < budget.losses && run_what_is_left(heartbeat) == kind_ && !left_.empty(); ++losses) {
      if (left_.front().size() > 1) {
        cut_up_the_first(budget.parts);
        continue;
      }
      lost_.push_back(left_.front().begin);
      left_.pop_front();
      if (kind_ == WorkerEnd::Kind::hung) break;
    }
    describe(result);
  }

 private:
  void cut_up_the_first(std::uint64_t parts) {
    const IndexRange range = left_.front();
    left_.pop_front();
    const std::uint64_t size = std::bit_ceil((range.size() + parts - 1) / parts);
    for (std::uint64_t part = (range.size() + size - 1) / size; part-- > 0;) {
      const std::uint64_t begin = range.begin + (part * size);
      left_.push_front({begin, std::min(begin + size, range.end)});
    }
  }

  WorkerEnd::Kind run_what_is_left(Heartbeat& heartbeat) {
    const auto work = [&](WorkerLink& link) {
      if (!built_) built_.emplace(choice_, probe_, options_, link.heartbeat);
      Rerun rerun(*built_, inputs_, link.heartbeat);
      const TimeoutScope timed(link.heartbeat);
      for (const IndexRange range : left_) link.send(std::to_string(rerun.digest_of(range)));
    };
    const auto receive = [&](std::string_view digest) {
      digest_ += std::stoull(std::string(digest));
      left_.pop_front();
    };
    const Seconds patience =
        kind_ == WorkerEnd::Kind::hung ? patience_for_a_hang : options_.supervision.timeout;
    ++heartbeat.beats;
    return run_in_worker(work, {patience, receive, [&](const Heartbeat&) { ++heartbeat.beats; }}).kind;
  }

  void describe(Result& result) const {
    const bool has_run_all = left_.empty() && kind_ == WorkerEnd::Kind::crashed;
    if (has_run_all) {
      std::uint64_t digest = digest_;
      for (const std::uint64_t index : lost_) digest += kernels::random_bits(1, index);
      result.digest = digest_text(digest);
    }
    if (lost_.empty()) return;
    const std::vector<Value> values = values_of(probe_.specification, inputs_[lost_.front()]);
    const char* what = kind_ == WorkerEnd::Kind::hung ? "does not return" : "crashes";
    Witness witness{.text = fmt::format("it {} on {}", what, inputs_text(values))};
    for (const Value value : values) witness.inputs.push_back(bits_text(value));
    Cause cause{.detail = fmt::format("it {} on at least {}", what, plural(lost_.size(), "input")),
                .witness = witness};
    if (has_run_all) {
      cause.count = lost_.size();
      cause.detail = fmt::format(
          "it crashes on {} of {}; the results of the others are in the digest, and were not judged",
          with_commas(lost_.size()), plural(inputs_.size(), "input"));
    }
    result.causes.push_back(cause);
    result.witnesses.push_back(witness);
  }

  WorkerEnd::Kind kind_;
  const TargetChoice& choice_;
  const Probe& probe_;
  const SweepOptions& options_;
  EitherInputs inputs_;
  std::optional<BuiltSubject> built_;
  std::deque<IndexRange> left_;  // In rising order.
  std::vector<std::uint64_t> lost_;
  std::uint64_t digest_ = 0;
};

}  // namespace

void find_lost_inputs(Result& result, const WorkerEnd& end, const TargetChoice& choice, const Probe& probe,
                      const SweepOptions& options) {
  const auto search = [&](WorkerLink& link) {
    const TargetKind kind = parse_target(result.target).kind;
    LostInputSearch(end.kind, choice, probe, options, result.inputs)
        .run(result, kind == TargetKind::cpu || kind == TargetKind::amdgpu, link.heartbeat);
    link.send(to_json({.results = {result}}));
  };
  const auto receive = [&](std::string_view text) {
    result = report_from_json(text, "the worker's message").results.at(0);
  };
  run_in_worker(search, {options.supervision.timeout, receive});
}

}  // namespace lastbit
