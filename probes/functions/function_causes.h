// Names what a function does wrong.
#pragma once

#include "probes/functions/error_tally.h"
#include "reports/model/result.h"

namespace lastbit {

struct FunctionFault {
  Measurement least;  // Of the inputs that show it.
  Cause cause;        // The caller adds the witness.
};

// The faults of the inputs that missed in one way, from those of them that the findings keep. A fault has a
// count if it is the only one, or if all those inputs are kept. `has_edges` says that the edges are among the
// inputs that were counted.
std::vector<FunctionFault> faults_of(const FunctionRule& rule, Miss miss, const FunctionFindings& findings,
                                     bool has_edges);

}  // namespace lastbit
