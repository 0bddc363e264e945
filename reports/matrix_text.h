// The results of `flags` as a matrix of subjects against flag sets, then a witness for each cell that
// changed.
#pragma once

#include <string>

#include "reports/result.h"
#include "reports/text_layout.h"

namespace lastbit {

std::string matrix_text(const Report& report, const TextStyle& style);

}  // namespace lastbit
