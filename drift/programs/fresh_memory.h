// Finds out whether a program's output depends on what fresh memory holds, and which allocation it reads.
#pragma once

#include "drift/programs/change.h"
#include "drift/programs/injector.h"

namespace lastbit::drift {

// `zeroed` is a run whose fresh memory held zeros, and `noise` is how another such run differed from it.
std::optional<Result> trace_fresh_memory(const Program& program, const Injector& injector,
                                         const Recorded& zeroed, const Change& noise);

// Whether what the host receives follows what fresh memory holds. The host need not use those bytes.
bool host_receives_fresh_memory(const Program& program, const Injector& injector, const Recorded& zeroed);

}  // namespace lastbit::drift
