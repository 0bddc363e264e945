// The differences between two reports, kept short: a few in full for each cause, and a count of the rest.
#pragma once

#include <string>
#include <vector>

#include "reports/model/result.h"
#include "reports/text/layout.h"

namespace lastbit {

std::string changes_text(const std::vector<Result>& changes, const TextStyle& style);

}  // namespace lastbit
