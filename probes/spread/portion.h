// One process's part of a sweep: a shard, a rank's part of that, and a GPU's part of that.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "probes/inputs/input_sets.h"

namespace lastbit {

class Portion {
 public:
  // Part `index`, from zero, of `count` equal parts of this one.
  [[nodiscard]] Portion part(std::uint64_t index, std::uint64_t count) const {
    Portion smaller = *this;
    smaller.cuts_.push_back({index, count});
    return smaller;
  }

  // Its stretch of a job's inputs, which may be empty.
  [[nodiscard]] IndexRange of(std::uint64_t size, std::uint64_t grain) const {
    IndexRange grains{0, (size + grain - 1) / grain};
    for (const Cut cut : cuts_) {
      const auto edge = [&](std::uint64_t index) {
        return grains.begin + (grains.size() / cut.count * index) +
               std::min(index, grains.size() % cut.count);
      };
      grains = {edge(cut.index), edge(cut.index + 1)};
    }
    return {std::min(grains.begin * grain, size), std::min(grains.end * grain, size)};
  }

  // Jobs that cannot be divided are dealt out in turn.
  [[nodiscard]] bool takes(std::uint64_t job) const {
    for (const Cut cut : cuts_) {
      if (job % cut.count != cut.index) return false;
      job /= cut.count;
    }
    return true;
  }

 private:
  struct Cut {
    std::uint64_t index;
    std::uint64_t count;
  };
  std::vector<Cut> cuts_;
};

}  // namespace lastbit
