#include "sparse/running/routine_experiment.h"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <set>

#include "sparse/reference/table.h"
#include "sparse/running/source_lines.h"

namespace lastbit::sparse {
namespace {

constexpr std::size_t outputs_kept = 6;

template <class Work>
double seconds_of(Device& device, Work work) {
  device.wait();
  const auto start = std::chrono::steady_clock::now();
  work();
  device.wait();
  return Seconds(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

RoutineExperiment::RoutineExperiment(Launcher& launcher, const Routine& routine, const Problem& problem,
                                     const Reference& reference, const Strings& flags, std::uint64_t seed)
    : launcher_(launcher),
      routine_(routine),
      problem_(problem),
      reference_(reference),
      flags_(flags),
      seed_(seed) {
  launcher_.type = problem.type;
  launcher_.set({.flags = flags}, seed);
  launcher_.upload(problem.a);
  setup_seconds_ = seconds_of(launcher_.device(), [&] { plan_ = prepared(problem); });
}

Plan RoutineExperiment::prepared(const Problem& problem) {
  launcher_.set({.flags = flags_}, seed_);
  const auto shared = launcher_.share_device();
  const TimeoutScope timed(launcher_.heartbeat);
  Plan plan = routine_.prepare(launcher_, problem);
  if (plan.analyse) plan.analyse();
  return plan;
}

Interventions RoutineExperiment::interventions() const {
  return {.order = routine_.is_ours(),
          .analysis = plan_.analyse != nullptr,
          .exact_inputs = has_exact_twin(problem_),
          .fills = {nan_fill, finite_fill},
          .compiler = launcher_.target.compiler->family(),
          .flag_blame = FlagBlame::by_effect,
          .is_library = routine_.library != nullptr};
}

Positions RoutineExperiment::compare(const Observation& one, const Observation& other) const {
  const Words& low = *one.as<Entries>().low;
  const Words& high = *other.as<Entries>().high;
  if (&low == &high) return {};
  std::vector<Positions> parts(part_count(low.size()));
  for_each_part(low.size(), launcher_.target.threads,
                [&](std::size_t part, std::size_t first, std::size_t last) {
                  Positions own;
                  for (std::size_t i = first; i < last; ++i) {
                    if (low.differs_at(i, high)) own.push_back(i);
                  }
                  parts[part] = std::move(own);
                });
  Positions entries;
  entries.reserve(
      std::transform_reduce(parts.begin(), parts.end(), std::size_t{0}, std::plus(), std::ranges::size));
  for (const Positions& part : parts) append(entries, part);
  return entries;
}

void RoutineExperiment::run(Plan& plan, const Conditions& conditions, unsigned number) {
  const auto shared = launcher_.share_device();
  const TimeoutScope timed(launcher_.heartbeat);
  launcher_.set(conditions, (seed_ << 20U) + number);
  // The flags do not reach our analyses, so they are repeated under the first flags only.
  if (plan.analyse && !conditions.reuses_analysis && conditions.flags == flags_) plan.analyse();
  launcher_.fill(plan.output, launcher_.fresh("the output"));
  for (const auto& [name, array] : plan.scratch) launcher_.fill(array, launcher_.fresh(name));
  plan.run(plan);
  launcher_.device().wait();
}

std::shared_ptr<const Words> RoutineExperiment::words_of(const Plan& plan, std::uint64_t digest) {
  std::shared_ptr<const Words> words = seen_[digest].words.lock();
  if (words) return words;
  seen_[digest].words = words = std::make_shared<const Words>(launcher_.download(plan.output));
  if (recent_.size() == outputs_kept) recent_.erase(recent_.begin());
  recent_.push_back(words);
  return words;
}

const Accuracy& RoutineExperiment::accuracy_now(const Plan& plan, std::uint64_t digest) {
  std::optional<Accuracy>& accuracy = seen_[digest].accuracy;
  if (accuracy) return *accuracy;
  return accuracy.emplace(assess(reference_, *words_of(plan, digest), launcher_.target.threads));
}

std::uint64_t RoutineExperiment::checked_structure(const Plan& plan) {
  if (plan.structure.empty()) return 0;
  const std::uint64_t digest = launcher_.digest(plan.structure);
  if (!structures_.insert(digest).second) return digest;
  std::vector<int> structure;
  for (const Array& array : plan.structure) {
    const std::vector<int> part = launcher_.read(array);
    structure.insert(structure.end(), part.begin(), part.end());
  }
  has_wrong_structure_ = has_wrong_structure_ || structure != reference_.structure;
  return digest;
}

Observation RoutineExperiment::observe(const Conditions& conditions, unsigned runs) {
  if (conditions.exact_inputs && !exact_plan_)
    exact_plan_ = prepared(exact_problem_.emplace(exact_twin(problem_)));
  Plan& plan = conditions.exact_inputs ? *exact_plan_ : plan_;
  // Where entries stand alone, their ranges say all that the runs could. Otherwise each output is checked.
  const bool checks_each = !conditions.exact_inputs && reference_.reads_output;
  Entries entries;
  std::set<std::uint64_t> digests;
  Accuracy worst;
  Array low;
  Array high;
  for (unsigned number = 0; number < runs; ++number) {
    run(plan, conditions, number);
    if (number == 0 && runs > 1)
      std::tie(low, high) = std::pair(launcher_.reals(plan.output.count), launcher_.reals(plan.output.count));

    const bool fits = low.count == plan.output.count;
    const std::uint64_t digest = [&] {
      const auto shared = launcher_.share_device();
      return launcher_.digest({plan.output}, fits ? low : Array{}, high, number == 0) ^
             checked_structure(plan);
    }();
    if (number == 0) entries.digest = digest;
    if (digests.insert(digest).second && checks_each) worst.include(accuracy_now(plan, digest));
  }
  if (digests.size() == 1) {
    entries.low = entries.high = words_of(plan, entries.digest);
  } else {
    entries.low = std::make_shared<const Words>(launcher_.download(low));
    entries.high = std::make_shared<const Words>(launcher_.download(high));
    worst_runs_[entries.low.get()] = worst;
  }
  return {runs, static_cast<unsigned>(digests.size()), entries};
}

Accuracy RoutineExperiment::accuracy_of(const Observation& observation) {
  const auto& entries = observation.as<Entries>();
  const unsigned threads = launcher_.target.threads;
  Accuracy worst{.wrong_structure = has_wrong_structure_};
  if (!observation.varies()) {
    std::optional<Accuracy>& known = seen_[entries.digest].accuracy;
    worst.include(known ? *known : known.emplace(assess(reference_, *entries.low, threads)));
  } else if (reference_.reads_output) {
    worst.include(worst_runs_.at(entries.low.get()));
  } else {
    worst.include(assess(reference_, *entries.low, threads));
    worst.include(assess(reference_, *entries.high, threads));
  }
  return worst;
}

proof::Intervention RoutineExperiment::narrow_inputs() {
  if (problem_.type.is_wide() || problem_.task.operation != Operation::multiply) return {};
  const auto wrong_entries = [&](const Problem& problem) {
    Reference reference = reference_for(problem, launcher_.target.threads);
    // Tensor Cores truncate their sums, which doubles the unit of roundoff.
    reference.expected = [rounding = reference.expected](std::size_t entry, const Words& output) {
      const Expected expected = rounding(entry, output);
      return Expected{expected.exact, 2 * expected.radius, 2 * expected.flush_radius};
    };
    RoutineExperiment trial(launcher_, routine_, problem, reference, flags_, seed_);
    return trial.accuracy_of(trial.observe({.flags = flags_}, 1)).outside.count;
  };
  return {"inputs that are exact in tf32", wrong_entries(problem_), wrong_entries(narrowed_twin(problem_))};
}

Footprint RoutineExperiment::footprint(const Conditions& conditions) {
  Conditions logged = conditions;
  logged.atomics = Order::fixed;
  logged.reuses_analysis = true;
  return launcher_.footprint_of([&] { run(plan_, logged, 0); });
}

std::optional<Strings> RoutineExperiment::places(CauseKind kind, const Conditions& conditions) {
  if (kind == CauseKind::uninitialised_memory) {
    Strings arrays{"the output", shared_memory};
    for (const auto& [name, array] : plan_.scratch) arrays.push_back(name);
    return arrays;
  }
  if (!routine_.is_ours()) {
    const auto once = [&] {
      run(plan_,
          {.flags = kind == CauseKind::contraction ? conditions.flags : flags_, .reuses_analysis = true}, 0);
    };
    if (plan_.places) return plan_.places(kind, once);
    return kind == CauseKind::atomic_order && !problem_.task.only_copies()
               ? atomics_launched_by(once, launcher_.target.threads)
               : std::nullopt;
  }
  if (kind == CauseKind::atomic_order) return footprint(conditions).atomics;
  if (kind != CauseKind::data_race && kind != CauseKind::launch_shape) {
    const Strings flags = launcher_.typed(kind == CauseKind::contraction ? conditions.flags : flags_);
    Strings lines;
    if (launcher_.target.threads >= many_threads)
      read_lines_ahead(launcher_.target, launcher_.modules.files(), flags);
    for (const auto& [file, symbols] : footprint(conditions).kernels)
      append(lines, lines_with(launcher_.target, {file, "", symbols}, flags, kind));
    return lines;
  }
  Conditions in_turn = conditions;
  in_turn.threads = Order::fixed;
  return footprint(in_turn).phases;
}

std::vector<Race> RoutineExperiment::watched_races(const Conditions& /*conditions*/) {
  return plan_.races ? plan_.races() : std::vector<Race>{};
}

double RoutineExperiment::seconds(const Conditions& conditions) {
  if (const auto known = times_.find(conditions.flags); known != times_.end()) return known->second;
  const TimeoutScope timed(launcher_.heartbeat);
  launcher_.set({.flags = conditions.flags}, seed_, true);
  const auto each_of = [&](int runs) {
    return seconds_of(launcher_.device(),
                      [&] {
                        for (int i = 0; i < runs; ++i) plan_.run(plan_);
                      }) /
           runs;
  };
  // Batches of about a millisecond hide the cost of waiting for the device.
  const int runs = static_cast<int>(std::clamp(1e-3 / each_of(1), 1.0, 50.0));
  return times_[conditions.flags] = std::min({each_of(runs), each_of(runs), each_of(runs)});
}

}  // namespace lastbit::sparse
