// The control-flow graph of a function, in an order that does not depend on how its code is laid out.
#pragma once

#include <cstdint>
#include <vector>

#include "listings/flow/code.h"

namespace lastbit::flow {

// A region starts at the entry, at each way out of a branch, and where ways merge. Its number is the same
// however many blocks it is cut into.
struct Way {
  std::uint32_t block = 0;  // That it comes from.
  std::uint32_t region = 0;
};

struct Block {
  std::uint32_t begin = 0;  // Its steps.
  std::uint32_t end = 0;
  std::uint32_t region = 0;
  std::uint32_t first_region_out = 0;  // If it ends in a branch.
  std::vector<std::uint32_t> successors;
  std::vector<Way> ways_in;  // By region.
};

// Those that can be reached, in reverse postorder. A jump to a label that is nowhere is a gap.
std::vector<Block> blocks_of(Code& code);

}  // namespace lastbit::flow
