#include "drift/recording/detours.h"

#include <algorithm>

namespace lastbit::drift {

Detours::Detours(const Counterparts& pairs, const std::function<bool(Index)>& differs) : pairs_(pairs) {
  for (const Side side : {0, 1}) {
    const Recording& own = pairs.recording(side);
    differs_.at(side).resize(own.events.size());
    is_walked_.at(side).resize(own.events.size());
    for (Index e = 0; e < own.events.size(); ++e) {
      const Index partner = pairs.partner_of(side, e);
      differs_.at(side)[e] =
          partner != none ? differs(side == 0 ? e : partner)
                          : std::ranges::any_of(own.slots_of(own.events[e]), [&](const Slot& slot) {
                              return !is_leftover(own, own.events[e], slot) && carries_difference(side, slot);
                            });
    }
  }
}

// Only this run has those contents. A window of a pool always holds something of that kind.
bool Detours::is_own(Side side, const Slot& input) const {
  return input.writer != none && input.extent != wire::Extent::window && !input.is_payload() &&
         !pairs_.is_shared(side, input.before);
}

bool Detours::carries_difference(Side side, const Slot& input) const {
  return input.writer != none && differs_.at(side)[input.writer] && is_own(side, input);
}

void Detours::walk_back(Side side, const Slot& input, const std::function<void(Index, const Slot&)>& reach) {
  const Recording& own = pairs_.recording(side);
  for (std::vector waiting{&input}; !waiting.empty();) {
    const Slot& slot = *waiting.back();
    waiting.pop_back();
    if (!carries_difference(side, slot)) continue;
    if (pairs_.partner_of(side, slot.writer) != none) {
      reach(slot.writer, slot);
    } else if (!is_walked_.at(side)[slot.writer]) {
      is_walked_.at(side)[slot.writer] = true;
      for (const Slot& earlier : own.slots_of(own.events[slot.writer])) {
        if (!is_leftover(own, own.events[slot.writer], earlier)) waiting.push_back(&earlier);
      }
    }
  }
}

std::vector<Index> Detours::helpers_of(Side side, Index event) const {
  constexpr std::size_t most_helpers = 256;
  const Recording& own = pairs_.recording(side);
  std::vector<Index> found{event};
  for (std::size_t i = 0; i < found.size() && found.size() < most_helpers; ++i) {
    const Event& user = own.events[found[i]];
    for (const Slot& slot : own.slots_of(user)) {
      if (!is_own(side, slot) || is_leftover(own, user, slot) || pairs_.partner_of(side, slot.writer) != none)
        continue;
      // A trial run of the same kernel leaves its result where the real one goes.
      const Index kernel = own.events[slot.writer].kernel;
      if (kernel != none &&
          (!slot.is_written() || own.kernels[kernel].symbol != own.kernels[user.kernel].symbol))
        append_once(found, slot.writer);
    }
  }
  found.erase(found.begin());
  std::ranges::sort(found);
  return found;
}

}  // namespace lastbit::drift
