#include "drift/programs/injector.h"

#include <fmt/core.h>

#include <algorithm>

#include "causes/search.h"
#include "drift/recording/launch_causes.h"

namespace lastbit::drift {
namespace {

// Runs under the recorder, which fills new allocations. The whole output is one position, and the arrays are
// the allocations' numbers.
class FilledRuns final : public Experiment {
 public:
  FilledRuns(const Program& program, const Injector& injector, const Recorded& zeroed,
             const OutputChange& noise)
      : program_(program), injector_(injector), zeroed_(zeroed), noise_(noise) {}

  [[nodiscard]] Interventions interventions() const override {
    return {.fills = noise_ ? std::vector{nan_fill} : std::vector{nan_fill, finite_fill}, .most_places = 1};
  }

  Observation observe(const Conditions& conditions, unsigned /*runs*/) override {
    Fill fill{conditions.fresh};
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
    for (std::uint32_t id = 1; id <= count; ++id) numbers.push_back(std::to_string(id));
    return numbers;
  }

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
    name_reader(result, id, last_.recording);
    return result;
  }

 private:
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

  // The first launch that turns the allocation's bytes into a difference elsewhere, or else in place.
  void name_reader(Result& result, std::uint32_t id, const Recording& filled) const {
    const Recording& own = zeroed_.recording;
    const auto is_it = [&](const Slot& slot) { return own.allocations[slot.allocation].id == id; };
    const Divergence divergence = find_divergence(own, filled);
    for (const bool is_elsewhere : {true, false}) {
      for (const DifferenceSource& source : divergence.sources) {
        const Event& event = own.events[source.event.a];
        const std::span slots = own.slots_of(event);
        const auto input = std::ranges::find_if(slots, is_it);
        if (event.kernel == none || input == slots.end() || is_it(own.slots[source.output.a]) == is_elsewhere)
          continue;
        const std::string& symbol = own.kernels[event.kernel].symbol;
        result.kernel = readable_name(symbol);
        result.edit<DriftDetails>().first = event.launch;
        result.summary += fmt::format(" Launch {} (kernel {}) reads it, as {}.", event.launch,
                                      bare_name(symbol), slot_name(own, event, *input));
        return;
      }
    }
  }

  const Program& program_;
  const Injector& injector_;
  const Recorded& zeroed_;
  const OutputChange& noise_;
  Recorded last_;  // Once an allocation is found, this is the run that filled it alone.
};

}  // namespace

std::optional<Result> trace_fresh_memory(const Program& program, const Injector& injector,
                                         const Recorded& zeroed, const OutputChange& noise) {
  if (noise.count(DifferenceKind::lost) > 0) return std::nullopt;
  FilledRuns runs(program, injector, zeroed, noise);
  const Trace trace = find_causes(runs, {.outputs = zeroed.outcome});
  return trace.findings.empty() ? std::nullopt : std::optional(runs.result_of(trace.findings.front()));
}

bool host_receives_fresh_memory(const Program& program, const Injector& injector, const Recorded& zeroed) {
  const Recorded filled = injector.record(program, {{nan_fill}});
  return !filled.outcome.trouble.empty() ||
         find_divergence(zeroed.recording, filled.recording).differing_results > 0;
}

}  // namespace lastbit::drift
