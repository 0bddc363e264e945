// Why two launches that found the same memory left it different.
#pragma once

#include "drift/recording/coverage.h"
#include "drift/recording/kernel_code.h"

namespace lastbit::drift {

// One recording's part in a pair of launches.
struct LaunchInRecording {
  const Recording& recording;
  const Event& event;
  KernelCodes& codes;
  const Slot& output;              // One that the two left different.
  std::span<const Index> helpers;  // See DifferenceSource.

  [[nodiscard]] const RecordedKernel& kernel() const { return recording.kernels[event.kernel]; }
  [[nodiscard]] const KernelCode& code() const { return codes.of(event.kernel); }
  // Its own and those of its last few helpers, with their code read.
  [[nodiscard]] std::vector<Index> last_kernels() const;
  // Of those, the one with the most arithmetic, rather than one that moves or adds up its results.
  [[nodiscard]] const RecordedKernel& main_kernel() const;
};

// Never empty. A cause without a witness takes the caller's.
std::vector<Cause> causes_on_equal_memory(const LaunchInRecording& a, const LaunchInRecording& b,
                                          const Replay& replay);

// The same for launches whose inputs differed already. Empty unless they add a difference of their own.
std::vector<Cause> causes_on_differing_memory(const LaunchInRecording& a, const LaunchInRecording& b,
                                              const Replay& replay);

// Whether another kernel does the job, rather than another build of the same.
bool is_replacement(const LaunchInRecording& a, const LaunchInRecording& b);
// "kernel gemm (launch 12) was replaced by split_gemm and add_up"
std::string replacement_text(const LaunchInRecording& a, const LaunchInRecording& b);

// What the two launches may have read or written unseen.
Strings blind_spots_of(const LaunchInRecording& a, const LaunchInRecording& b);

// "launch 12 (scale)", "the copy to the device before launch 3".
std::string event_name(const Recording& recording, const Event& event);

// "the memory of argument 2", "the variable table". Arguments count from 1.
std::string slot_name(const Recording& recording, const Event& event, const Slot& slot);

}  // namespace lastbit::drift
