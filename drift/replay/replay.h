// Runs recorded launches again in a process of their own, and finds why each varies.
#pragma once

#include "drift/recording/kernel_code.h"
#include "support/process.h"
#include "support/sendable.h"

namespace lastbit::drift {

enum class Purpose : std::uint8_t {
  source,      // Two runs gave it equal inputs, and it wrote different outputs.
  downstream,  // Its inputs differed already. It matters only if it varies by itself too.
  risk,        // The runs agreed, and it has float atomics.
  reader,      // It changes a buffer that held unwritten memory, which it may or may not read.
};

struct ReplayRequest {
  Path snapshot;
  std::vector<std::uint32_t> keys;  // Of the slots whose contents go on to reach the host.
  Purpose purpose = Purpose::source;
  Seconds longest_launch{60};
};
LASTBIT_SENDABLE(ReplayRequest, snapshot, keys, purpose, longest_launch)

// One for each request. A kernel that crashes or hangs costs only the experiment in which it did.
std::vector<Replay> replay_launches(const std::vector<ReplayRequest>& requests, const Path& aids);

}  // namespace lastbit::drift
