#include "drift/programs/fresh_memory.h"

#include <fmt/core.h>

#include <algorithm>

#include "causes/liberties.h"
#include "causes/tracer.h"
#include "drift/recording/launch_causes.h"

namespace lastbit::drift {
namespace {

class FillSearch {
 public:
  FillSearch(const Program& program, const Injector& injector, const Recorded& zeroed, const Change& noise)
      : program_(program), injector_(injector), zeroed_(zeroed), noise_(noise) {}

  std::optional<Result> run() {
    if (noise_.count(Look::lost) > 0) return std::nullopt;
    for (const std::uint8_t byte : other_fills) {
      if (noise_ && byte != other_fills.front()) break;
      const Recorded first = filled({byte});
      const std::optional<Witness> witness = effect_of(first);
      // A difference that is rare, and has another cause, would not come twice alike and then go with the
      // fill.
      if (!witness || !has_same_effect(first, filled({byte})) || effect_of(filled({}))) continue;
      Result result{.verdict = Verdict::fail,
                    .summary = "The output depends on what uninitialised memory holds."};
      result.causes = {
          {.kind = CauseKind::uninitialised_memory,
           .proof = proof::Intervention{"fresh memory starts as zeros", 2, 0},
           .detail = fmt::format(
               "the output changes when fresh memory starts as bytes of {:#04x} instead of 0", byte),
           .remedy = remedy_for(CauseKind::uninitialised_memory),
           .witness = witness}};
      result.witnesses = {*witness};
      name_allocation(result, byte);
      return result;
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] Recorded filled(Fill fill) const { return injector_.record(program_, {fill}); }

  // Amid noise, only a NaN or an infinity that was not there shows a fill's work.
  [[nodiscard]] std::optional<Witness> effect_of(const Recorded& run) const {
    if (!run.outcome.trouble.empty()) return Witness{.text = "the program then " + run.outcome.trouble};
    const Change change = change_between(zeroed_.outcome, run.outcome, program_);
    if (noise_ ? change.count(Look::lost) == 0 : !change) return std::nullopt;
    return change.witness();
  }

  [[nodiscard]] bool has_same_effect(const Recorded& first, const Recorded& second) const {
    if (!effect_of(second)) return false;
    const bool did_both_end = first.outcome.trouble.empty() && second.outcome.trouble.empty();
    if (noise_ || !did_both_end) return true;
    const Change again = change_between(first.outcome, second.outcome, program_);
    return !again || change_between(zeroed_.outcome, first.outcome, program_).count(Look::lost) > 0;
  }

  void name_allocation(Result& result, std::uint8_t byte) const {
    std::uint32_t harmless = 0;
    std::uint32_t harmful = 0;
    for (const Allocation& allocation : zeroed_.recording.allocations)
      harmful = std::max(harmful, allocation.id);
    while (harmful - harmless > 1) {
      const std::uint32_t middle = harmless + ((harmful - harmless) / 2);
      (effect_of(filled({byte, 0, middle})) ? harmful : harmless) = middle;
    }
    const Recorded alone = filled({byte, harmful, harmful});
    const Recording& own = zeroed_.recording;
    const auto allocation = std::ranges::find(own.allocations, harmful, &Allocation::id);
    if (allocation == own.allocations.end() || !effect_of(alone)) return;
    result.causes.front().detail = fmt::format(
        "the output changes when the program's allocation {}, of {}, alone starts as bytes of {:#04x} "
        "instead of 0{}",
        harmful, plural(allocation->size, "byte"), byte, copied_text(harmful));
    name_reader(result, harmful, alone.recording);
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
      for (const Source& source : divergence.sources) {
        const Event& event = own.events[source.event.a];
        const std::span slots = own.slots_of(event);
        const auto input = std::ranges::find_if(slots, is_it);
        if (event.kernel == none || input == slots.end() || is_it(own.slots[source.output.a]) == is_elsewhere)
          continue;
        const std::string& symbol = own.kernels[event.kernel].symbol;
        result.kernel = readable_name(symbol);
        result.edit<DriftDetails>().first = event.launch;
        result.summary += fmt::format(" Launch {} ({}) reads it as {}.", event.launch, bare_name(symbol),
                                      slot_name(own, event, *input));
        return;
      }
    }
  }

  const Program& program_;
  const Injector& injector_;
  const Recorded& zeroed_;
  const Change& noise_;
};

}  // namespace

std::optional<Result> trace_fresh_memory(const Program& program, const Injector& injector,
                                         const Recorded& zeroed, const Change& noise) {
  return FillSearch(program, injector, zeroed, noise).run();
}

bool host_receives_fresh_memory(const Program& program, const Injector& injector, const Recorded& zeroed) {
  const Recorded filled = injector.record(program, {{other_fills.front()}});
  return !filled.outcome.trouble.empty() ||
         find_divergence(zeroed.recording, filled.recording).differing_results > 0;
}

}  // namespace lastbit::drift
