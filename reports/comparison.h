// Compares two reports, so that a committed one can serve as a lock file.
#pragma once

#include <vector>

#include "reports/result.h"

namespace lastbit {

// A `fail` for each result of `before` that has changed or gone, saying how. Results match by id, format,
// subject, kind of target, inputs, flag set, kernel and lane: never by raw flags or versions. A result that
// only `after` has is no change, unless it fails.
std::vector<Result> changes_between(const Report& before, const Report& after);

}  // namespace lastbit
