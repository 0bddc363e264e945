// How large a difference between two recordings is where it starts, and how it grows through a model.
#pragma once

#include "drift/recording/divergence.h"
#include "reports/model/details.h"

namespace lastbit::drift {

// Sets the names of the launches, from the side that knows more, and the size of their difference.
void add_names_and_size(const Recording& a, const Recording& b, const Divergence& divergence,
                        const DifferenceSource& source, DriftDetails& details);

// Each pass through a module, in the step in which the source lies.
std::vector<ModuleDrift> drift_by_module(const Recording& a, const Recording& b, const Divergence& divergence,
                                         const DifferenceSource& source);

}  // namespace lastbit::drift
