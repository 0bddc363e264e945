// Runs one probe on any part of one input set, and tallies what it gives. Each family has its own kind.
#pragma once

#include <thread>
#include <typeindex>

#include "probes/engine/sweep.h"
#include "probes/engine/tally.h"
#include "probes/inputs/input_set.h"
#include "support/memo.h"

namespace lastbit {

// What the counters of one worker share.
struct Instruments {
  Target& target;
  const SweepOptions& options;
  Heartbeat& heartbeat;
  Memo<std::pair<std::thread::id, std::type_index>, std::shared_ptr<void>> tools;

  // The calling thread's one of that type, made on first use.
  template <class Tool, class Make>
  Tool& tool(Make make) {
    return *static_cast<Tool*>(tools.get({std::this_thread::get_id(), typeid(Tool)}, make).get());
  }
};

class Counter {
 public:
  Counter(Instruments& instruments, Probe probe, CompiledSubject compiled);
  virtual ~Counter() = default;

  [[nodiscard]] virtual std::uint64_t size() const = 0;
  [[nodiscard]] virtual kernels::Operands input(std::uint64_t index) const = 0;
  // A range must start at a multiple of this, and end at one or at the end of the set. An input keeps its
  // place in a block, since the copies of an unrolled loop may be compiled differently.
  [[nodiscard]] virtual std::uint64_t grain() const = 0;
  [[nodiscard]] unsigned lanes() const { return subject_->signature().lanes; }

  // Advances the heartbeat by one for each input in each lane. The first tally of a counter has the edges
  // too.
  Tally count(IndexRange range);
  // Runs any range for the digest alone.
  std::uint64_t digest_of(IndexRange range);
  // Runs a sample of each set in the subject's other layouts, and fills in the result.
  Result compare_layouts(Result result, const std::vector<const Counter*>& sets);

 protected:
  // Of a result that is not the usual one for its input.
  [[nodiscard]] virtual bool is_wrong(kernels::Operands x, kernels::U64 got, kernels::U64 usual) const = 0;
  virtual std::any count_lane(IndexRange range, bool with_edges) = 0;
  // For a long range, if the family has a faster way than one input at a time.
  virtual std::optional<std::uint64_t> quick_digest(IndexRange range) = 0;
  // Of the ranges that are not long. Baselines hold digests that depend on it.
  [[nodiscard]] virtual std::uint64_t longest_listed() const { return std::uint64_t{1} << 15U; }

  Instruments& with_;
  Probe probe_;
  CompiledSubject compiled_;
  std::unique_ptr<Subject> subject_;
  Tally terms_;  // All but the counts.

 private:
  bool has_counted_ = false;
};

}  // namespace lastbit
