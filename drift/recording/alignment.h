// Pairs the events of two recordings by their names and their order, though one may have events that the
// other lacks and threads may interleave differently.
#pragma once

#include "drift/recording/recording.h"

namespace lastbit::drift {

struct Alignment {
  // For each event of one recording, its partner in the other, or none.
  std::vector<Index> in_b;
  std::vector<Index> in_a;
};

Alignment align(const Recording& a, const Recording& b);

}  // namespace lastbit::drift
