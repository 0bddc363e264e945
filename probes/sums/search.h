// Finds a sum's model by probing: its order first, and then how its additions round.
#pragma once

#include "probes/sums/rows.h"

namespace lastbit::sums {

// Terms of 2^large absorb those of 2^small, of which a result can count `most` exactly.
struct Scale {
  int large = 0;
  int small = 0;
  std::size_t most = 1;
  bool is_negative = false;  // The small terms are, since a sum that rounds upward absorbs no others.
};

struct FoundOrder {
  SumOrder order;
  Scale scale;
};

// Nothing if the probes fit no tree.
std::optional<FoundOrder> find_order(const Bench& bench);

// The precision of each step but the last.
std::vector<std::uint64_t> measure_precisions(const Bench& bench, const FoundOrder& found);

struct Model {
  SumOrder order;
  Accumulator accumulator;
  std::uint64_t confirmed = 0;
};

struct Search {
  std::optional<Model> model;  // Only one that has predicted so many fresh rows, with no miss.
  std::string trouble;         // Otherwise why there is none.
};

Search find_model(const Bench& bench, std::uint64_t seed, std::uint64_t rows_to_confirm);

}  // namespace lastbit::sums
