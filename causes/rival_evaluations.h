// Says what can be concluded when several evaluations give the same observed bits.
#pragma once

#include <vector>

#include "reports/model/result.h"
#include "semantics/evaluations.h"

namespace lastbit {

// `matches` all give one observed value, simplest first, and the expression as written is not among them. The
// causes have no witnesses.
std::vector<Cause> causes_among(const std::vector<Evaluation>& matches);

}  // namespace lastbit
