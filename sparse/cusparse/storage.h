// A matrix in each of the formats that cuSPARSE multiplies.
#pragma once

#include "sparse/cusparse/library.h"
#include "sparse/reference/problem.h"

namespace lastbit::sparse::cusparse {

enum class Storage : std::uint8_t { csr, coo, bsr, sliced_ell, blocked_ell };

// A format of blocks pads the matrix to whole ones.
struct Stored {
  Object descriptor;
  int rows;
  int columns;
};

Stored store(Rig& rig, const Problem& problem, Storage storage);

}  // namespace lastbit::sparse::cusparse
