// The results of several targets, side by side.
#pragma once

#include <string>

#include "reports/model/result.h"
#include "reports/text/layout.h"

namespace lastbit {

// Result by result for one target. For several: a table, each result that is not a pass, and the
// disagreements.
std::string sweep_text(const Report& report, const TextStyle& style);

// Each is empty for a single target. The table has only the subjects that two targets ran, and answered
// differently.
std::string differences_table(const Report& report);
std::string disagreements_text(const Report& report, const TextStyle& style);

}  // namespace lastbit
