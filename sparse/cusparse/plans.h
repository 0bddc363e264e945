// How each of cuSPARSE's routines is called. `algorithm` is the number that cusparse.h gives it.
#pragma once

#include "sparse/cusparse/storage.h"
#include "sparse/running/routine.h"

namespace lastbit::sparse::cusparse {

// SpMV, or SpMM if the task is wider than one column.
Plan multiply(Rig& rig, const Problem& problem, Storage storage, int algorithm);
// SpSV or SpSM.
Plan solve(Rig& rig, const Problem& problem);
// csric02 or csrilu02.
Plan factorise(Rig& rig, const Problem& problem);
Plan spgemm(Rig& rig, const Problem& problem, int algorithm);
Plan sddmm(Rig& rig, const Problem& problem);

inline constexpr int spgemm_alg1 = 3;
inline constexpr int spgemm_alg2 = 4;
inline constexpr int spgemm_alg3 = 5;

}  // namespace lastbit::sparse::cusparse
