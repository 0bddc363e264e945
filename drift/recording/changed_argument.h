// An argument that two launches of one kernel were given different values for.
#pragma once

#include "drift/recording/launch_causes.h"

namespace lastbit::drift {

struct ChangedArgument {
  enum class Doubt : std::uint8_t { sure, padding, unread, address };
  Doubt doubt = Doubt::sure;
  std::string name;
  std::string before;  // Its bits.
  std::string after;
  std::pair<std::string, std::string> numbers;
};

// The least doubtful of them.
std::optional<ChangedArgument> changed_argument(const LaunchInRecording& a, const LaunchInRecording& b);
Cause argument_cause(const ChangedArgument& change);
// Why it is not named as the cause, to follow another clause.
std::string argument_doubt_text(const ChangedArgument& change);

}  // namespace lastbit::drift
