// Why two launches that found the same memory left it different.
#pragma once

#include "drift/recording/divergence.h"
#include "drift/recording/kernel_code.h"
#include "reports/result.h"

namespace lastbit::drift {

// One recording's part in a pair of launches.
struct Side {
  const Recording& recording;
  const Event& event;
  KernelCodes& codes;

  [[nodiscard]] const Kernel& kernel() const { return recording.kernels[event.kernel]; }
  [[nodiscard]] const Code& code() const { return codes.of(event.kernel); }
};

// What a launch gave when it was run many times from one snapshot. Zeros if it was not.
struct Replay {
  std::uint32_t runs = 0;
  std::uint32_t distinct = 0;
};

// Never empty. A cause without a witness takes the caller's.
std::vector<Cause> causes_on_equal_memory(const Side& a, const Side& b, Replay replay);

// The same for launches whose inputs differed already. Empty unless they add a difference of their own.
std::vector<Cause> causes_on_differing_memory(const Side& a, const Side& b, Replay replay);

// "the memory of argument 2", "the variable table". Arguments count from 1.
std::string slot_name(const Recording& recording, const Event& event, const Slot& slot);

}  // namespace lastbit::drift
