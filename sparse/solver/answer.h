// Which equations a user's answer fails, and why. It needs no device.
#pragma once

#include "sparse/solver/solve.h"

namespace lastbit::sparse {

// `own` is a solution that was checked; empty if there is none.
Result check_answer(const SolveRequest& request, const std::vector<double>& own);

// The norm of b - A x, worked out exactly for each row, over that of b.
double relative_residual(const Matrix& a, const std::vector<double>& x, const std::vector<double>& b);

// The norm of a vector with each entry divided by its row's diagonal, so that no row outweighs the rest.
long double row_scaled_norm(const Matrix& a, const std::vector<double>& values);

// Of two f64 values seen at a row.
Witness row_witness(std::uint64_t row, double got, double expected, const std::string& text);

// Of all their bits.
std::string hash_of_numbers(const std::vector<double>& values);

}  // namespace lastbit::sparse
