#include "probes/lost_input.h"

#include <fmt/core.h>

#include <algorithm>

#include "probes/functions/function_inputs.h"
#include "probes/problem.h"
#include "probes/sweeper.h"

namespace lastbit {
namespace {

constexpr std::uint64_t parts_a_round = 256;
constexpr Seconds patience{1};

// The first input alone, since many faults spare none, then equal parts in rising order.
std::vector<IndexRange> parts_of(IndexRange range) {
  std::vector<IndexRange> parts{{range.begin, range.begin + 1}};
  const std::uint64_t size = (range.size() + parts_a_round - 1) / parts_a_round;
  for (std::uint64_t begin = range.begin; begin < range.end; begin += size) {
    parts.push_back({begin, std::min(begin + size, range.end)});
  }
  return parts;
}

// The inputs of either kind of sweep.
class Inputs {
 public:
  Inputs(const Specification& specification, const std::string& name, std::uint64_t seed)
      : problem_(problem_of(specification)) {
    if (const auto* rule = std::get_if<FunctionRule>(&specification)) {
      listed_.emplace(*rule, name, seed);
    } else {
      set_ = make_input_set(specification, name, seed);
    }
  }

  [[nodiscard]] std::uint64_t size() const { return listed_ ? listed_->size() : set_.size(); }

  [[nodiscard]] kernels::Operands operator[](std::uint64_t index) const {
    const kernels::Inputs view = set_.view();
    return listed_ ? (*listed_)[index] : kernels::InputReader(view, problem_.in)(index);
  }

  void run(Device& device, Sweeper& sweeper, const Subject& subject, IndexRange part, Pulse& pulse) const {
    constexpr std::uint64_t batch = 1U << 14U;
    if (!listed_) sweeper.sweep(subject, problem_, set_, part, pulse);
    for (std::uint64_t first = part.begin; listed_ && first < part.end; first += batch, ++pulse.beats)
      run_subject(device, subject, problem_, listed_->part(first, std::min(batch, part.end - first)));
  }

 private:
  kernels::Problem problem_;
  InputSet set_;
  std::optional<FunctionInputs> listed_;
};

// The first part on which a new worker is lost in the same way; empty if there is none.
IndexRange first_lost_part(IndexRange range, WorkerEnd::Kind kind, const TargetChoice& choice,
                           const Probe& probe, const SweepOptions& options, const Inputs& inputs) {
  const std::vector<IndexRange> parts = parts_of(range);
  std::size_t started = 0;
  const WorkerEnd end = run_in_worker(
      [&](WorkerLink& link) {
        Target target = open_target(choice);
        const CompiledProbe compiled =
            compile_probes(*target.compiler, {probe}, flags_in_force(options, target.compiler->family()), 1,
                           link.pulse)
                .front();
        if (!compiled.binary) return;
        const std::unique_ptr<Sweeper> sweeper = make_sweeper(target);
        const TimedStretch timed(link.pulse);
        Subject subject = load_subject(*target.device, compiled);
        for (const IndexRange part : parts) {
          link.send("");
          for (subject.lane = 0; subject.lane < subject.lane_count; ++subject.lane) {
            inputs.run(*target.device, *sweeper, subject, part, link.pulse);
          }
        }
      },
      {kind == WorkerEnd::Kind::hung ? patience : options.supervision.timeout,
       [&](std::string_view) { ++started; }});
  return end.kind == kind && started > 0 ? parts[started - 1] : IndexRange{};
}

}  // namespace

void find_lost_input(Result& result, const WorkerEnd& end, const TargetChoice& choice, const Probe& probe,
                     const SweepOptions& options) {
  const Inputs inputs(probe.specification, result.inputs, options.seed);
  IndexRange range{0, inputs.size()};
  while (range.size() > 1) range = first_lost_part(range, end.kind, choice, probe, options, inputs);
  if (range.size() == 0) return;

  const std::vector<Value> values = values_of(probe.specification, inputs[range.begin]);
  const char* what = end.kind == WorkerEnd::Kind::hung ? "does not return" : "crashes";
  Witness witness{.text = fmt::format("it {} on {}", what, inputs_text(values))};
  for (const Value value : values) witness.inputs.push_back(bits_text(value));
  result.causes.push_back(
      {.detail = fmt::format("it {}; reruns narrowed that to one input", what), .witness = witness});
  result.witnesses.push_back(witness);
}

}  // namespace lastbit
