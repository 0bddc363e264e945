#include "probes/engine/sweep.h"

#include <fmt/core.h>

#include <bit>
#include <cereal/types/deque.hpp>
#include <deque>

#include "probes/engine/family.h"
#include "probes/engine/host_digest.h"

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

struct Rerun {
  TargetChoice choice;
  Probe probe;
  SweepOptions options;
  std::string inputs;
  CompiledSubject compiled;
  std::deque<IndexRange> left;  // In rising order.
};
LASTBIT_SENDABLE(Rerun, choice, probe, options, inputs, compiled, left)

// Sends the binary and then the number of inputs, if the rerun lacks them. For each range that is left, it
// sends the first input and, having run them all, their digest.
void run_ranges(const Rerun& rerun, WorkerLink& link) {
  Target target = open_target(rerun.choice);
  CompiledSubject compiled = rerun.compiled;
  if (!compiled.binary) {
    const Strings flags = flags_in_force(rerun.options, target.compiler->family());
    compiled = compile_probes(*target.compiler, {rerun.probe}, flags, 1, link.heartbeat).front();
  }
  Instruments instruments{target, rerun.options, link.heartbeat};
  const std::unique_ptr<Counter> counter =
      family_of(rerun.probe.specification).make_counter(instruments, rerun.probe, compiled, rerun.inputs);
  if (!rerun.compiled.binary) {
    link.send(compiled.binary->bytes);
    link.send(std::to_string(counter->size()));
  }
  for (const IndexRange range : rerun.left) {
    const kernels::Operands first = counter->input(range.begin);
    link.send(fmt::format("{} {} {}", first.a, first.b, first.c));
    link.send(std::to_string(counter->digest_of(range)));
  }
}

// Runs every input in workers. A range on which one is lost is cut up, until single inputs are left.
class LostInputSearch {
 public:
  LostInputSearch(WorkerEnd::Kind kind, Rerun rerun) : kind_(kind), rerun_(std::move(rerun)) {}

  void run(Result& result) {
    Strings opening;
    run_in_worker({named<run_ranges>, rerun_}, {rerun_.options.supervision.timeout,
                                                [&](std::string_view text) { opening.emplace_back(text); },
                                                nullptr, rerun_.choice.python.use});
    if (opening.size() < 2) return;
    rerun_.compiled = {std::make_shared<SharedBinary>(opening[0]), 0, rerun_.probe.specification};
    size_ = std::stoull(opening[1]);

    const bool starts_slowly =
        rerun_.choice.backend->count_gpus != nullptr || rerun_.choice.python.use != PythonUse::none;
    const Budget budget =
        starts_slowly || kind_ == WorkerEnd::Kind::hung ? where_workers_are_dear : where_workers_are_cheap;
    left_ = {{0, size_}};
    cut_up_the_first(budget.parts);
    for (unsigned losses = 0; losses < budget.losses && run_what_is_left() == kind_ && !left_.empty();
         ++losses) {
      if (left_.front().size() > 1) {
        cut_up_the_first(budget.parts);
        continue;
      }
      if (!running_) break;
      if (lost_.empty()) least_lost_ = *running_;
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

  WorkerEnd::Kind run_what_is_left() {
    running_.reset();
    const auto receive = [&](std::string_view text) {
      const Strings numbers = split(text, ' ');
      if (std::exchange(running_, std::nullopt)) {
        digest_ += std::stoull(numbers.at(0));
        left_.pop_front();
      } else {
        running_ = {std::stoull(numbers.at(0)), std::stoull(numbers.at(1)), std::stoull(numbers.at(2))};
      }
    };
    const Seconds patience =
        kind_ == WorkerEnd::Kind::hung ? patience_for_a_hang : rerun_.options.supervision.timeout;
    return run_in_worker({named<run_ranges>, rerun_}, {patience, receive, nullptr, rerun_.choice.python.use})
        .kind;
  }

  void describe(Result& result) const {
    const bool has_run_all = left_.empty() && kind_ == WorkerEnd::Kind::crashed;
    if (has_run_all) {
      std::uint64_t digest = digest_;
      for (const std::uint64_t index : lost_) digest += kernels::random_bits(1, index);
      result.digest = digest_text(digest);
    }
    if (lost_.empty()) return;
    const std::vector<Value> values = values_of(rerun_.probe.specification, least_lost_);
    const char* what = kind_ == WorkerEnd::Kind::hung ? "does not return" : "crashes";
    Witness witness{.text = fmt::format("it {} on {}", what, inputs_text(values))};
    for (const Value value : values) witness.inputs.push_back(bits_text(value));
    Cause cause{.detail = fmt::format("it {} on at least {}", what, plural(lost_.size(), "input")),
                .witness = witness};
    if (has_run_all) {
      cause.count = lost_.size();
      cause.detail = fmt::format(
          "it crashes on {} of {}. The other results were not checked, but a baseline notices if they change",
          with_commas(lost_.size()), plural(size_, "input"));
    }
    result.causes.push_back(cause);
    result.witnesses.push_back(witness);
  }

  WorkerEnd::Kind kind_;
  Rerun rerun_;
  std::deque<IndexRange>& left_ = rerun_.left;
  std::uint64_t size_ = 0;
  std::optional<kernels::Operands> running_;  // The first input of the range that a worker is in.
  std::vector<std::uint64_t> lost_;
  kernels::Operands least_lost_{};
  std::uint64_t digest_ = 0;
};

}  // namespace

void find_lost_inputs(Result& result, const WorkerEnd& end, const TargetChoice& choice, const Probe& probe,
                      const SweepOptions& options) {
  if (choice.python.use == PythonUse::in_caller) return;
  // An automatic choice would look for a GPU in each worker.
  TargetChoice exact = choice;
  exact.backend = parse_target(result.target).backend;
  LostInputSearch(end.kind, {exact, probe, options, result.inputs}).run(result);
}

}  // namespace lastbit
