// Why one launch varies on equal inputs, as far as its code and its replays show.
#pragma once

#include "drift/recording/kernel_code.h"
#include "reports/model/result.h"

namespace lastbit::drift {

// What a launch gave when it was run many times from one snapshot. Zeros if it was not.
struct Replay {
  std::uint32_t runs = 0;
  std::uint32_t distinct = 0;
  std::vector<std::uint8_t> notes;  // Of each slot: see hashing::note.

  [[nodiscard]] bool varies() const { return distinct > 1; }
};

// The order of float atomics, if the replays vary and only as that order would make them.
std::optional<Cause> replayed_cause(const Code& code, const Replay& replay);

// A float atomic in the code, with nothing tried.
std::optional<Cause> suspected_cause(const Code& code);

// What was found and what is left to try, for a cause that is unknown.
std::string findings_on(const Code& code, const Replay& replay);

}  // namespace lastbit::drift
