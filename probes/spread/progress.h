// Takes one job through its portion of an input set, in steps between which its tally can be saved.
#pragma once

#include <memory>
#include <optional>

#include "probes/engine/counter.h"
#include "probes/spread/portion.h"

namespace lastbit {

class JobProgress {
 public:
  // Carries on from the task's tally, if it has one. Throws InputError if that does not fit the portion.
  JobProgress(std::unique_ptr<Counter> counter, Task task, const Portion& portion, Heartbeat& heartbeat);

  // Works for about that long. True once the portion is done.
  bool advance(Seconds time);

  [[nodiscard]] Task task() const;
  [[nodiscard]] std::vector<Result> results() const;

 private:
  std::unique_ptr<Counter> counter_;
  Task task_;
  std::optional<Tally> tally_;
  std::uint64_t end_;
  std::uint64_t step_;
};

}  // namespace lastbit
