// The reproducibility table, and the report of a solve, as text.
#pragma once

#include <string>

#include "reports/model/result.h"
#include "reports/text/layout.h"

namespace lastbit {

std::string sparse_text(const Report& report, const TextStyle& style);
std::string solve_text(const Report& report, const TextStyle& style);

}  // namespace lastbit
