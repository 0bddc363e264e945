// Follows each allocation through one recording.
#include "drift/recording/recording.h"

namespace lastbit::drift {
namespace {

// What the latest event that reached an allocation left there.
struct State {
  Index event = none;
  Index slot = none;
  Index writer = none;
  Origin origin = Origin::fresh;
};

}  // namespace

void trace_writers(Recording& recording) {
  std::vector<State> states(recording.allocations.size());
  for (Index e = 0; e < recording.events.size(); ++e) {
    const Event& event = recording.events[e];
    const std::span slots = std::span(recording.slots).subspan(event.first_slot, event.slot_count);
    for (Slot& slot : slots) {
      if (slot.is_payload()) {
        slot.writer = slots.front().writer;
        slot.origin = slots.front().origin;
        continue;
      }
      const State& state = states[slot.allocation];
      slot.writer = state.writer;
      slot.origin = state.origin;
      if (state.event == none) continue;
      Slot& last = recording.slots[state.slot];
      const Event& other = recording.events[state.event];
      const bool overlaps = other.end > event.begin && other.stream != event.stream;
      if (overlaps && (last.is_written() || slot.is_written())) {
        slot.rival = state.event;
        last.rival = e;
      } else if (last.after != slot.before) {
        slot.origin = Origin::outside;
      }
    }
    for (Index s = 0; s < slots.size(); ++s) {
      const Slot& slot = slots[s];
      if (slot.is_payload()) continue;
      states[slot.allocation] = slot.is_written() ? State{e, event.first_slot + s, e, Origin::event}
                                                  : State{e, event.first_slot + s, slot.writer, slot.origin};
    }
  }
}

}  // namespace lastbit::drift
