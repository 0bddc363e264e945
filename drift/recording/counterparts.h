// Which events and which buffers of two recordings do the same job. Where kernels were swapped, fused, split
// or tried out, their names do not tell, so their values and the flow of data do.
#pragma once

#include "drift/recording/alignment.h"

namespace lastbit::drift {

// The same event, or the same slot, in each recording.
struct Pair {
  Index a = none;
  Index b = none;
};

// 0 for the first recording, and 1 for the second.
using Side = std::size_t;

class Counterparts {
 public:
  Counterparts(const Recording& a, const Recording& b);

  [[nodiscard]] const Recording& recording(Side side) const { return side == 0 ? a_ : b_; }
  // None if it has none.
  [[nodiscard]] Index partner_of(Side side, Index event) const {
    return (side == 0 ? aligned_.in_b : aligned_.in_a)[event];
  }

  // The slots that two events have in common.
  void common_slots(Pair events, std::vector<Pair>& slots) const;
  [[nodiscard]] bool have_same_size(Pair slots) const;
  [[nodiscard]] bool run_other_kernels(Pair events) const;
  // Whether the other recording has these contents too, anywhere.
  [[nodiscard]] bool is_shared(Side side, std::uint64_t hash) const;

 private:
  void match_slots(Pair events, std::vector<Pair>& slots) const;
  [[nodiscard]] std::optional<double> gap_between(Pair slots, bool is_input) const;
  void part_doubtful_pairs();
  void pair_by_values();
  void pair_writers();
  void pair(Pair events);

  const Recording& a_;
  const Recording& b_;
  Alignment aligned_;
  mutable std::array<std::vector<std::uint64_t>, 2> hashes_;  // Sorted, once they are needed.
};

// A library's workspace, which holds what an earlier operation left there.
bool is_leftover(const Recording& recording, const Event& event, const Slot& slot);

}  // namespace lastbit::drift
