// The results of `flags` as a matrix of subjects against flag sets, then a witness for each cell that
// changed.
#pragma once

#include <string>

#include "reports/model/result.h"
#include "reports/text/layout.h"

namespace lastbit {

std::string matrix_text(const Report& report, const TextStyle& style);

}  // namespace lastbit
