// Follows each allocation through one recording.
#include <map>

#include "drift/recording/recording.h"

namespace lastbit::drift {
namespace {

// What the latest event that reached some memory left there.
struct State {
  Index event = none;
  Index slot = none;
  Index writer = none;
  Origin origin = Origin::fresh;
};

class WriterTracer {
 public:
  explicit WriterTracer(Recording& recording)
      : recording_(recording), allocations_(recording.allocations.size()) {}

  void follow(Index e) {
    const Event& event = recording_.events[e];
    const std::span slots = std::span(recording_.slots).subspan(event.first_slot, event.slot_count);
    for (Slot& slot : slots) {
      if (!slot.is_payload()) {
        assume_hashes(slot);
        find_origin(e, slot);
        continue;
      }
      slot.writer = slots.front().writer;
      slot.origin = slots.front().origin;
    }
    for (Index s = 0; s < slots.size(); ++s) {
      const Slot& slot = slots[s];
      if (slot.is_payload()) continue;
      const State state = slot.is_written() ? State{e, event.first_slot + s, e, Origin::event}
                                            : State{e, event.first_slot + s, slot.writer, slot.origin};
      if (slot.is_part()) parts_[{slot.allocation, slot.offset}] = state;
      State& whole = allocations_[slot.allocation];
      if (slot.is_written() || !slot.is_part()) whole = state;
    }
  }

 private:
  void assume_hashes(Slot& slot) const {
    if (slot.look == wire::Look::before_and_after) return;
    const Index last = allocations_[slot.allocation].slot;
    slot.before = last == none ? 0 : recording_.slots[last].after;
    if (slot.look == wire::Look::never) slot.after = slot.before;
  }

  void find_origin(Index e, Slot& slot) {
    const State& whole = allocations_[slot.allocation];
    const auto part = slot.is_part() ? parts_.find({slot.allocation, slot.offset}) : parts_.end();
    const State& state = part == parts_.end() ? whole : part->second;
    slot.writer = state.writer;
    slot.origin = state.origin;
    if (state.event == none) return;
    Slot& last = recording_.slots[state.slot];
    const Event& event = recording_.events[e];
    const Event& other = recording_.events[state.event];
    const bool is_timed = slot.look == wire::Look::before_and_after && last.look == slot.look;
    if (is_timed && other.end > event.begin && other.stream != event.stream && last.overlaps(slot) &&
        (last.is_written() || slot.is_written())) {
      slot.rival = state.event;
      last.rival = e;
      return;
    }
    // A write through another pointer into a pool may have changed this part of it.
    const bool is_undisturbed =
        !slot.is_part() || (whole.writer == none || (whole.writer <= state.event &&
                                                     recording_.events[whole.writer].end <= other.end));
    if (is_undisturbed && last.start() == slot.start() && last.size == slot.size && last.after != slot.before)
      slot.origin = Origin::outside;
  }

  Recording& recording_;
  std::vector<State> allocations_;  // Of a pool, its latest write.
  std::map<std::pair<Index, std::uint64_t>, State> parts_;
};

}  // namespace

void trace_writers(Recording& recording) {
  WriterTracer tracer(recording);
  for (Index e = 0; e < recording.events.size(); ++e) tracer.follow(e);
}

std::vector<std::vector<std::uint32_t>> keys_reaching_host(const Recording& recording) {
  std::vector<std::vector<std::uint32_t>> keys(recording.events.size());
  std::vector<bool> is_needed(recording.allocations.size());
  for (Index e = recording.events.size(); e-- > 0;) {
    const Event& event = recording.events[e];
    for (const Slot& slot : recording.slots_of(event)) {
      if (recording.is_result(event, slot) || (slot.is_written() && is_needed[slot.allocation]))
        keys[e].push_back(slot.key);
    }
    for (const Slot& slot : recording.slots_of(event))
      is_needed[slot.allocation] = is_needed[slot.allocation] || !keys[e].empty();
  }
  return keys;
}

}  // namespace lastbit::drift
