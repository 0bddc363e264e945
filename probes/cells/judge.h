// Turns a sweep's cells into a result.
#pragma once

#include <vector>

#include "probes/cells/findings.h"
#include "probes/engine/permits.h"
#include "reports/model/result.h"

namespace lastbit {

// Fills in the verdict, summary, counts, behaviour, causes and witnesses. `result` must say whether its
// inputs are exhaustive. `samples` are in the order of their inputs; `context` has more that help to name the
// behaviour.
void judge_samples(Result& result, const Specification& specification, const Samples& samples,
                   const Samples& context, const std::vector<Permit>& permits);

}  // namespace lastbit
