// `lastbit bisect`: the commit that gave the output its new numbers, and then the kernel, the line and the
// cause.
#pragma once

#include "drift/bisect/builder.h"

namespace lastbit::drift {

// Throws InputError if the ends are not two commits in order.
void bisect(const BisectRequest& request, Report& report);

}  // namespace lastbit::drift
