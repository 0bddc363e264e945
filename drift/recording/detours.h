// Follows a difference through events that only one of two recordings has.
#pragma once

#include <functional>

#include "drift/recording/counterparts.h"

namespace lastbit::drift {

class Detours {
 public:
  // `differs` says of an event of the first recording whether it and its partner left memory different.
  Detours(const Counterparts& pairs, const std::function<bool(Index)>& differs);

  // Whether what an event found in the slot follows from partners that differ.
  [[nodiscard]] bool carries_difference(Side side, const Slot& input) const;
  // Calls `reach` with each such event of this side, and the slot through which its result is taken. A detour
  // is walked only once.
  void walk_back(Side side, const Slot& input, const std::function<void(Index, const Slot&)>& reach);
  // The launches without partners whose results this event takes, directly or not, in their order.
  [[nodiscard]] std::vector<Index> helpers_of(Side side, Index event) const;

 private:
  [[nodiscard]] bool is_own(Side side, const Slot& input) const;

  const Counterparts& pairs_;
  std::array<std::vector<bool>, 2> differs_;  // For each event.
  std::array<std::vector<bool>, 2> is_walked_;
};

}  // namespace lastbit::drift
