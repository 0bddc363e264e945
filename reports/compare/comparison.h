// Compares two reports, so that a committed one can serve as a lock file.
#pragma once

#include <vector>

#include "reports/model/result.h"

namespace lastbit {

struct ReportComparison {
  // A `fail` for each result that has changed or gone, and an `inconclusive` for each that cannot be
  // compared. It is empty only if something was compared, and all of it is the same.
  std::vector<Result> changes;
  std::uint64_t compared = 0;
  Strings warnings;
};

// Results match by id, format, subject, kind of target, inputs, flag set, kernel and lane: never by raw flags
// or versions. A result that only `after` has is no change, unless it fails or lists new code.
ReportComparison compare_reports(const Report& before, const Report& after);

// The same as the results of `diff`: the changes, or else one pass.
void diff_reports(const Report& before, const Report& after, Report& report);

}  // namespace lastbit
