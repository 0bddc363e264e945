// Runs one launch many times from the same memory, all in the program's own stream. What a kernel reaches
// unseen is not put back, so this is for a run whose results are thrown away.
#pragma once

#include <functional>

#include "drift/recorder/hasher.h"

namespace lastbit::drift::recorder {

void replay(Hasher& hasher, const Lane& lane, const wire::Event& event,
            std::span<const hashing::Region> regions, const std::function<CUresult()>& launch);

}  // namespace lastbit::drift::recorder
