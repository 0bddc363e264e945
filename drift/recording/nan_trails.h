// Follows each NaN or infinity that matters back to where it first appears, in one recording.
#pragma once

#include "drift/recording/kernel_code.h"
#include "drift/recording/values.h"

namespace lastbit::drift {

enum class Special : std::uint8_t { nan, infinity };

inline std::uint64_t count_of(const std::optional<Values>& values, Special special) {
  if (!values) return 0;
  return special == Special::nan ? values->nans : values->infinities();
}

// An event that leaves NaNs or infinities in a slot.
struct Stop {
  Index event = none;
  Index slot = none;
  Special special = Special::nan;

  auto operator<=>(const Stop&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Why they matter.
enum class Harm : std::uint8_t {
  reaches_host,
  spoils_weights,
  picks_index,  // The CPU reads an index, such as a token, that was chosen among NaNs.
  // These may be harmless.
  may_pick_index,  // The NaNs may lie outside the part of the buffer that is used.
  is_noticed,      // The program tests for them, and the CPU reads the answer.
  unknown,         // The CPU is not seen to read anything.
};

struct Trail {
  // From where they first appear towards where they matter. It may turn from infinities into NaNs on the way.
  std::vector<Stop> stops;
  Harm harm = Harm::reaches_host;
  std::uint64_t harm_launch = 0;
  bool ends_in_scalar = false;  // The CPU reads it as a single number, such as a loss.
  bool starts_on_others =
      false;  // The buffer held some before, so only a replay can tell whether the first stop made any.
};

// In the order of their first stops. Of those that start at one place in the program, it has the first and
// the longest.
std::vector<Trail> trails_in(const Recording& recording);

// The same trail from a later stop on.
Trail from_stop(Trail trail, std::size_t stop);

// Whether it has floating-point arithmetic. Code that cannot be read is taken to.
bool computes(const KernelCode& code);
// Whether the first stop only stores what it was given or holds as a constant, as far as the recording shows.
bool starts_with_constant(const Recording& recording, const Trail& trail, KernelCodes& codes);
// The stops at which a kernel that computes has passed them on.
std::vector<std::size_t> computing_stops(const Recording& recording, const Trail& trail, KernelCodes& codes,
                                         std::size_t most);

}  // namespace lastbit::drift
