// Conjugate gradients preconditioned with IC(0), with every stage checked.
#pragma once

#include <optional>
#include <string>
#include "probes/engine/sweep.h"
#include "reports/model/result.h"
#include "sparse/matrices/matrix.h"
#include "sparse/running/routine.h"

namespace lastbit::sparse {

LASTBIT_SENT_AS_TEXT(const Routine*, item->id, &routine_named(text))

// The routine of each stage.
struct Stages {
  const Routine* factor;
  const Routine* lower;
  const Routine* upper;
  const Routine* product;
  const Routine* dot;
};
LASTBIT_SENDABLE(Stages, factor, lower, upper, product, dot)

Stages our_stages();
// cuSPARSE has no dot product of dense vectors, so that stage stays ours.
Stages cusparse_stages();

struct SolveRequest {
  std::shared_ptr<const NamedMatrix> matrix;  // Square.
  SavedVector right_side;
  std::optional<SavedVector> answer;  // The user's.
  std::string answer_name;
  Stages stages = our_stages();
  const Format* format = &formats::f64;
  std::optional<double> tolerance;
  unsigned runs = 5;
  SweepOptions options;
};
LASTBIT_SENDABLE(SolveRequest, matrix, right_side, answer, answer_name, stages, format, tolerance, runs,
                 options)

// What `solve` has a worker do.
std::vector<Job> solve_jobs(const SolveRequest& request, Target& target, Heartbeat& heartbeat);
void solve(const TargetChoice& choice, const SolveRequest& request, Report& report);

// Which equations a user's answer fails, and why. It needs no device.

// `own` is a solution that was checked; empty if there is none.
Result check_answer(const SolveRequest& request, const std::vector<double>& own);

// The norm of b - A x, worked out exactly for each row, over that of b.
double relative_residual(const Matrix& a, const std::vector<double>& x, const std::vector<double>& b);

// The norm of a vector with each entry divided by its row's diagonal, so that no row outweighs the rest.
long double row_scaled_norm(const Matrix& a, const std::vector<double>& values);

// An example made of two f64 values that were seen at one row.
Witness row_witness(std::uint64_t row, double got, double expected, const std::string& text);

// A hash of all the values' bits.
std::string hash_of_numbers(const std::vector<double>& values);

// The checks of a matrix that come before a solve.
// Index base, order of columns, symmetry and the diagonal. A solve cannot go on if one fails.
std::vector<Result> check_inputs(const NamedMatrix& matrix);

}  // namespace lastbit::sparse
