// Each way in which a compiler may depart from an expression as written, as a cause.
#pragma once

#include <string>

#include "causes/remedies.h"
#include "semantics/evaluations.h"

namespace lastbit {

CauseKind kind_of(Liberty liberty);

// The cause that stands for one such departure. `prediction` says how well the evaluation fits what was seen.
Cause cause_of(Liberty liberty, const Evaluation& evaluation, const proof::Prediction& prediction,
               Toolchain toolchain);

}  // namespace lastbit
