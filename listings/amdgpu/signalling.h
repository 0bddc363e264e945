// Finds the min and max instructions that a signalling NaN can reach.
#pragma once

#include <vector>

#include "listings/amdgpu/decoder.h"

namespace lastbit::amdgpu {

// One for each line: whether it is a min or max with an operand that, on some path, no arithmetic has
// quieted.
std::vector<bool> meets_signalling(const std::vector<Line>& lines);

}  // namespace lastbit::amdgpu
