// Names the rule that a function's NaNs follow.
#pragma once

#include <string>
#include <vector>

#include "probes/functions/measurement.h"

namespace lastbit {

// From the edges that have a NaN among their operands and give one. Empty if there are none.
std::string nan_rule_of(const FunctionRule& rule, const std::vector<Measurement>& edges);

}  // namespace lastbit
