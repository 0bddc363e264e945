// Works out from a formula's results how the compiler evaluated it.
#pragma once

#include <optional>
#include <vector>

#include "probes/contraction/formula.h"
#include "reports/model/result.h"
#include "semantics/evaluations.h"

namespace lastbit {

// For each meaning, the simplest evaluation that gives the results of all the deciding rows; empty if none
// does.
using Identified = std::vector<std::optional<Evaluation>>;

Identified identify(const Formula& formula, const Rows& inputs, const Rows& outputs);

// Fills in the verdict, summary, counts, behaviour, causes and witnesses, against the formula as written.
// `flags` are all that the subject was compiled with.
void judge_formula(Result& result, const Formula& formula, const Identified& identified, const Rows& inputs,
                   const Rows& outputs, CompilerFamily family, const Strings& flags);

}  // namespace lastbit
