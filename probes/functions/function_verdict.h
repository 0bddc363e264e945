// Turns the errors of a function into a result.
#pragma once

#include <string>
#include <vector>
#include "probes/functions/error_tally.h"
#include "probes/functions/function_sweep.h"
#include "probes/functions/measurement.h"
#include "reports/model/result.h"

namespace lastbit {

// `result` must say whether its inputs are exhaustive.
void judge(Result& result, const FunctionRule& rule, const Promise& promise, const FunctionFindings& findings,
           const std::vector<Permit>& permits);

// Only the measures: max_ulp, max_steps, worst and correctly_rounded.
void add_measures(Result& result, const FunctionRule& rule, const Errors& errors);

// Names what a function does wrong.
struct FunctionFault {
  Measurement least;  // Of the inputs that show it.
  Cause cause;        // The caller adds the witness.
};

// The faults of the inputs that missed in one way, from those of them that the findings keep. A fault has a
// count if it is the only one, or if all those inputs are kept. `has_edges` says that the edges are among the
// inputs that were counted.
std::vector<FunctionFault> faults_of(const FunctionRule& rule, Miss miss, const FunctionFindings& findings,
                                     bool has_edges);

// Names the rule that a function's NaNs follow.
// From the edges that have a NaN among their operands and give one. Empty if there are none.
std::string nan_rule_of(const FunctionRule& rule, const std::vector<Measurement>& edges);

}  // namespace lastbit
