// The ranks that Open MPI's mpirun starts. They work apart and meet once, at the end. The library is loaded
// at run time and only in a worker, since it ends its process on any error.
#pragma once

#include <string>

#include "support/text.h"

namespace lastbit {

struct Rank {
  unsigned number = 0;
  unsigned count = 1;
  // Among those on this machine.
  unsigned local_number = 0;
  unsigned local_count = 1;
};

// From the variables that mpirun sets. Throws Unavailable if there are several ranks and no library.
Rank own_rank();

// Every rank calls this once. Rank 0 gets each rank's text, in order, and the others get nothing.
Strings gather(const Rank& rank, const std::string& text);

}  // namespace lastbit
