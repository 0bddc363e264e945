// The checks of a matrix that come before a solve.
#pragma once

#include "reports/model/result.h"
#include "sparse/matrices/matrix.h"

namespace lastbit::sparse {

// Index base, order of columns, symmetry and the diagonal. A solve cannot go on if one fails.
std::vector<Result> check_inputs(const NamedMatrix& matrix);

}  // namespace lastbit::sparse
