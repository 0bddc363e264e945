// Names what a function does wrong, and the rule that its NaNs follow.
#pragma once

#include "probes/functions/function_sweep.h"
#include "reports/result.h"

namespace lastbit {

// For the first input that missed in one way. The caller adds the count and the witness.
Cause cause_of_miss(const FunctionRule& rule, const Measurement& first, const FunctionFindings& findings);

// From the edges that have a NaN among their operands and give one. Empty if there are none.
std::string nan_rule_of(const FunctionRule& rule, const std::vector<Measurement>& edges);

}  // namespace lastbit
