// The checks of a solve that need no device: of the matrix, and of an answer that the user brings.
#pragma once

#include "sparse/solver/solve.h"

namespace lastbit::sparse {

// Index base, order of columns, symmetry and the diagonal. A solve cannot go on if one fails.
std::vector<Result> check_inputs(const NamedMatrix& matrix);

// Which equations the answer fails. `own` is a solution that was checked; empty if there is none.
Result check_answer(const SolveRequest& request, const std::vector<double>& own);

// The norm of b - A x, worked out exactly for each row, over that of b.
double relative_residual(const Matrix& a, const std::vector<double>& x, const std::vector<double>& b);

}  // namespace lastbit::sparse
