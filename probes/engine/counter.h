// Runs one probe on any part of one input set, and tallies what it gives.
#pragma once

#include <memory>
#include <optional>

#include "probes/engine/regions.h"
#include "probes/engine/sweep.h"
#include "probes/engine/sweeper.h"
#include "probes/engine/tally.h"
#include "probes/functions/function_sweep.h"

namespace lastbit {

// What the counters of one worker share.
struct Instruments {
  Target& target;
  const SweepOptions& options;
  Heartbeat& heartbeat;
  FunctionSweeper functions{target, heartbeat};
  std::unique_ptr<Sweeper> sweeper;  // Made on first use.
};

class Counter {
 public:
  Counter(Instruments& instruments, Probe probe, CompiledProbe compiled, const std::string& input_set);

  [[nodiscard]] std::uint64_t size() const {
    return function_inputs_ ? function_inputs_->size() : inputs_.size();
  }
  // A range must start at a multiple of this, and end at one or at the end of the set.
  [[nodiscard]] std::uint64_t grain() const;
  [[nodiscard]] std::uint64_t strip_width() const { return lastbit::strip_width(inputs_); }
  [[nodiscard]] unsigned lanes() const { return subject_.lane_count; }

  // Advances the heartbeat by one for each input in each lane. The first tally of a counter has the edges
  // too.
  Tally count(IndexRange range);

 private:
  CellTally count_cells(IndexRange range);
  std::vector<Member> members_of(const InputSet& inputs, const std::vector<CellCount>& cells);
  std::uint64_t wrong_in(IndexRange range, const std::vector<bool>& is_wrong);

  Instruments& with_;
  Probe probe_;
  CompiledProbe compiled_;
  Subject subject_;
  InputSet inputs_;
  std::optional<FunctionInputs> function_inputs_;
  kernels::Bound bound_;
  Tally terms_;  // All but the counts.
  bool has_counted_ = false;
};

}  // namespace lastbit
