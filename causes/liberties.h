// What to tell a user about each liberty that an evaluation takes.
#pragma once

#include <string>

#include "reports/model/result.h"
#include "semantics/evaluations.h"

namespace lastbit {

CauseKind kind_of(Liberty liberty);

// How to stop a cause of this kind from changing a result; empty if there is no general way.
std::string remedy_for(CauseKind kind);

// The liberty as a cause, with the evaluation that takes it and how well that predicts what was observed.
Cause cause_of(Liberty liberty, const Evaluation& evaluation, const proof::Prediction& prediction);

}  // namespace lastbit
