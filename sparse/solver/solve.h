// Conjugate gradients preconditioned with IC(0), with every stage checked.
#pragma once

#include <optional>
#include <string>

#include "probes/engine/sweep.h"
#include "sparse/matrices/vector_file.h"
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

void solve(const TargetChoice& choice, const SolveRequest& request, Report& report);

}  // namespace lastbit::sparse
