#include "drift/programs/fresh_memory.h"

#include <fmt/core.h>

#include <algorithm>

#include "causes/remedies.h"
#include "causes/search.h"
#include "drift/recording/launch_causes.h"

namespace lastbit::drift {
namespace {

// Runs under the recorder, which fills new allocations. The whole output is one position, and the arrays are
// the allocations' numbers.
class FilledRuns final : public Experiment {
 public:
  explicit FilledRuns(const FreshMemoryTrial& trial)
      : program_(trial.program),
        injector_(trial.injector),
        zeroed_(trial.zeroed),
        noise_(trial.noise),
        launches_(trial.launches),
        first_id_(trial.fills_shared_memory ? 0 : 1) {}

  [[nodiscard]] Interventions interventions() const override {
    return {.fills = noise_ ? std::vector{nan_fill} : std::vector{nan_fill, finite_fill}, .most_places = 1};
  }

  Observation observe(const Conditions& conditions, unsigned /*runs*/) override {
    Fill fill{conditions.fresh, first_id_};
    if (!conditions.only.empty()) {
      fill.first = std::stoul(conditions.only.front());
      fill.last = std::stoul(conditions.only.back());
    }
    last_ = injector_.record(program_, {fill});
    return {.outputs = last_.outcome};
  }

  // Amid noise, only a crash, or a NaN or an infinity that was not there, shows a fill's work.
  [[nodiscard]] Positions compare(const Observation& one, const Observation& other) const override {
    const auto& first = one.as<RunOutcome>();
    const auto& second = other.as<RunOutcome>();
    const bool differ =
        !is_spoiled(first) && (is_spoiled(second) || (!noise_ && change_between(first, second, program_)));
    return Positions(differ ? 1 : 0);
  }

  std::optional<Strings> places(CauseKind kind, const Conditions& /*conditions*/) override {
    if (kind != CauseKind::uninitialised_memory) return std::nullopt;
    std::uint32_t count = 0;
    for (const Allocation& allocation : zeroed_.recording.allocations) count = std::max(count, allocation.id);
    Strings numbers;
    for (std::uint32_t id = first_id_; id <= count; ++id) numbers.push_back(std::to_string(id));
    return numbers;
  }

  // A read of shared memory that is not yet written may also come from a missing barrier. Replays tell which.
  [[nodiscard]] std::vector<Result> results_of(const Finding& finding) const {
    Result general = result_of(finding);
    if (finding.with.only != Strings{"0"}) return {general};
    const Divergence divergence = find_divergence(zeroed_.recording, last_.recording);
    std::vector<Result> found =
        diagnose(zeroed_.recording, last_.recording, divergence, {true, launches_.replay(divergence)});
    std::erase_if(found, [](const Result& result) { return !is_failure(result) || !blames_memory(result); });
    for (Result& result : found) {
      result.summary = fmt::format(
          "The output depends on what earlier kernels left in shared memory. Launch {} (kernel {}) reads it.",
          result.as<DriftDetails>().first.value_or(0), result.kernel);
      result.witnesses = general.witnesses;
      for (Cause& cause : result.causes) cause.witness = general.witnesses.front();
    }
    general.causes = {{.detail = "the output changes with what shared memory holds when a kernel starts, "
                                 "through a missing write or a missing barrier; no replay showed which"}};
    return found.empty() ? std::vector{general} : found;
  }

 private:
  [[nodiscard]] Result result_of(const Finding& finding) const {
    const auto& outcome = finding.got.as<RunOutcome>();
    const Witness witness = outcome.trouble.empty()
                                ? change_between(zeroed_.outcome, outcome, program_).witness()
                                : Witness{.text = "the program then " + outcome.trouble};
    Result result{.verdict = Verdict::fail,
                  .summary = "The output depends on what uninitialised memory holds.",
                  .causes = {finding.cause},
                  .witnesses = {witness}};
    Cause& cause = result.causes.front();
    // The search counts positions; a user would count the two runs that showed it.
    cause.count.reset();
    cause.remedy = "write every element of that buffer before it is read, or allocate it zeroed";
    cause.proof = proof::Intervention{"new allocations zeroed first", 2, 0};
    cause.witness = witness;
    const std::string starts = fmt::format("starts as bytes of {:#04x} instead of 0", finding.with.fresh);
    cause.detail = "the output changes when newly allocated memory " + starts;
    const std::uint32_t id = finding.with.only.empty() ? 0 : std::stoul(finding.with.only.front());
    const auto allocation = std::ranges::find(zeroed_.recording.allocations, id, &Allocation::id);
    if (id == 0 || allocation == zeroed_.recording.allocations.end()) return result;
    cause.detail = fmt::format("the output changes when the program's allocation {}, of {}, alone {}{}", id,
                               plural(allocation->size, "byte"), starts, copied_text(id));
    if (allocation->memory == Memory::tensor) cause.remedy = remedy_for(cause.kind, Toolchain::pytorch);
    name_reader(result, *allocation, last_.recording);
    return result;
  }

  [[nodiscard]] bool is_spoiled(const RunOutcome& outcome) const {
    if (outcome.folder == zeroed_.outcome.folder) return false;
    return !outcome.trouble.empty() ||
           change_between(zeroed_.outcome, outcome, program_).count(DifferenceKind::lost) > 0;
  }

  [[nodiscard]] std::string copied_text(std::uint32_t id) const {
    const Recording& own = zeroed_.recording;
    for (const Event& event : own.events) {
      for (const Slot& slot : own.slots_of(event)) {
        if (event.action == Action::to_device && slot.is_payload() &&
            own.allocations[slot.allocation].id == id)
          return fmt::format("; the host's first copy to it is of {} at offset {}", plural(slot.size, "byte"),
                             slot.offset);
      }
    }
    return "";
  }

  // The first launch that turns the allocation's bytes into a difference elsewhere. One that changes them in
  // place before that may only write a part, and a replay tells.
  void name_reader(Result& result, const Allocation& allocation, const Recording& filled) const {
    const Recording& own = zeroed_.recording;
    // Mappings that lie side by side go under the name of the first.
    const auto is_it = [&](const Slot& slot) {
      const Allocation& first = own.allocations[slot.allocation];
      return first.id == allocation.id ||
             (allocation.memory == Memory::mapped && first.memory == Memory::mapped &&
              slot.start() + slot.size > first.size);
    };
    std::map<Index, std::uint32_t> in_place;
    std::optional<Index> reader;
    const Divergence divergence = find_divergence(own, filled);
    for (const DifferenceSource& source : divergence.sources) {
      const Event& event = own.events[source.event.a];
      if (event.kernel == none || std::ranges::none_of(own.slots_of(event), is_it)) continue;
      if (!is_it(own.slots[source.output.a])) {
        reader = source.event.a;
        break;
      }
      in_place[source.event.a] = own.slots[source.output.a].key;
    }
    if (const std::optional<Index> earlier =
            in_place.size() > (reader ? 0 : 1) ? launches_.first_to_read(in_place) : std::nullopt)
      reader = earlier;
    if (!reader && in_place.empty()) return;
    const Event& event = own.events[reader ? *reader : in_place.begin()->first];
    const std::string& symbol = own.kernels[event.kernel].symbol;
    result.kernel = readable_name(symbol);
    result.edit<DriftDetails>().first = event.launch;
    result.summary += fmt::format(" Launch {} (kernel {}) reads it, as {}.", event.launch, bare_name(symbol),
                                  slot_name(own, event, *std::ranges::find_if(own.slots_of(event), is_it)));
  }

  const Program& program_;
  const Injector& injector_;
  const Recorded& zeroed_;
  const OutputChange& noise_;
  LaunchTrials& launches_;
  std::uint32_t first_id_;
  Recorded last_;  // Once an allocation is found, this is the run that filled it alone.
};

}  // namespace

bool blames_memory(const Result& result) {
  return std::ranges::any_of(result.causes, [](const Cause& cause) {
    return cause.kind == CauseKind::uninitialised_memory || cause.kind == CauseKind::data_race;
  });
}

std::vector<Result> trace_fresh_memory(const FreshMemoryTrial& trial) {
  if (trial.noise.count(DifferenceKind::lost) > 0) return {};
  FilledRuns runs(trial);
  const Trace trace = find_causes(runs, {.outputs = trial.zeroed.outcome});
  return trace.findings.empty() ? std::vector<Result>{} : runs.results_of(trace.findings.front());
}

bool host_receives_fresh_memory(const Program& program, const Injector& injector, const Recorded& zeroed) {
  const Recorded filled = injector.record(program, {{nan_fill}});
  return !filled.outcome.trouble.empty() ||
         find_divergence(zeroed.recording, filled.recording).differing_results > 0;
}

}  // namespace lastbit::drift
