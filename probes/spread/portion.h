// One process's part of a sweep: a shard, a rank's part of that, and a GPU's part of that.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "probes/inputs/input_set.h"

namespace lastbit {

class Portion {
 public:
  // Part `index`, from zero, of `count` equal parts of this one.
  [[nodiscard]] Portion part(std::uint64_t index, std::uint64_t count) const {
    Portion smaller = *this;
    smaller.cuts_.emplace_back(index, count);
    return smaller;
  }

  // This portion's range of a job's inputs, which may be empty.
  [[nodiscard]] IndexRange of(std::uint64_t size, std::uint64_t grain) const {
    IndexRange grains{0, (size + grain - 1) / grain};
    for (const auto& cut : cuts_) {
      const auto edge = [&](std::uint64_t index) {
        return grains.begin + (grains.size() / cut.second * index) +
               std::min(index, grains.size() % cut.second);
      };
      grains = {edge(cut.first), edge(cut.first + 1)};
    }
    return {std::min(grains.begin * grain, size), std::min(grains.end * grain, size)};
  }

  // Jobs that cannot be divided are dealt out in turn.
  [[nodiscard]] bool takes(std::uint64_t job) const {
    for (const auto& [index, count] : cuts_) {
      if (job % count != index) return false;
      job /= count;
    }
    return true;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(cuts_);
  }

 private:
  std::vector<std::pair<std::uint64_t, std::uint64_t>> cuts_;  // Each an index and a count.
};

}  // namespace lastbit
