// The reproducibility table, and the report of a solve, as text.
#pragma once

#include <string>

#include "reports/result.h"
#include "reports/text_layout.h"

namespace lastbit {

std::string sparse_text(const Report& report, const TextStyle& style);
std::string solve_text(const Report& report, const TextStyle& style);

}  // namespace lastbit
