// Finds out whether a program's output depends on uninitialised memory, and which memory it reads.
#pragma once

#include "drift/programs/launch_trials.h"

namespace lastbit::drift {

struct FreshMemoryTrial {
  const Program& program;
  const Injector& injector;
  const Recorded& zeroed;     // A run whose new allocations held zeros.
  const OutputChange& noise;  // How another such run differed from it.
  LaunchTrials& launches;
  bool fills_shared_memory = true;
};

std::vector<Result> trace_fresh_memory(const FreshMemoryTrial& trial);

// Whether it has a cause under which a kernel may read what was never written, or not yet.
bool blames_memory(const Result& result);

// Whether the host receives bytes that nothing wrote. It need not use them.
bool host_receives_fresh_memory(const Program& program, const Injector& injector, const Recorded& zeroed);

}  // namespace lastbit::drift
