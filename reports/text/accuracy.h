// The errors of functions, as a table.
#pragma once

#include <string>

#include "reports/model/result.h"
#include "reports/text/layout.h"

namespace lastbit {

// A row for each result that has a largest error. Empty if none has.
std::string accuracy_table(const std::vector<Result>& results);

// That table, and then in full each result that failed or was not decided.
std::string accuracy_text(const Report& report, const TextStyle& style);

}  // namespace lastbit
