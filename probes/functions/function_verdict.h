// Turns the errors of a function into a result.
#pragma once

#include "probes/functions/function_sweep.h"
#include "reports/model/result.h"

namespace lastbit {

// `result` must say whether its inputs are exhaustive.
void judge(Result& result, const FunctionRule& rule, const Promise& promise, const FunctionFindings& findings,
           const std::vector<Permit>& permits);

// Only the measures: max_ulp, max_steps, worst and correctly_rounded.
void add_measures(Result& result, const FunctionRule& rule, const Errors& errors);

}  // namespace lastbit
