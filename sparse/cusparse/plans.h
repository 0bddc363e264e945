// How each of cuSPARSE's routines is called. `algorithm` is the number that cusparse.h gives it.
#pragma once

#include "sparse/cusparse/library.h"
#include "sparse/reference/problem.h"
#include "sparse/running/routine.h"

namespace lastbit::sparse::cusparse {

// A matrix in each of the formats that cuSPARSE multiplies.
enum class Storage : std::uint8_t { csr, coo, bsr, sliced_ell, blocked_ell };

// A format of blocks pads the matrix to whole ones.
struct Stored {
  Object descriptor;
  int rows;
  int columns;
};

Stored store(Launcher& launcher, const Problem& problem, Storage storage);

// SpMV, or SpMM if the task is wider than one column.
Plan multiply(Launcher& launcher, const Problem& problem, Storage storage, int algorithm);
// SpSV or SpSM.
Plan solve(Launcher& launcher, const Problem& problem);
// csric02 or csrilu02.
Plan factorise(Launcher& launcher, const Problem& problem);
Plan spgemm(Launcher& launcher, const Problem& problem, int algorithm);
Plan sddmm(Launcher& launcher, const Problem& problem);

inline constexpr int spgemm_alg1 = 3;
inline constexpr int spgemm_alg2 = 4;
inline constexpr int spgemm_alg3 = 5;

}  // namespace lastbit::sparse::cusparse
