// The machine code of a recording's kernels, disassembled when it is asked for.
#pragma once

#include <map>
#include "drift/recording/recording.h"
#include "listings/listing.h"
#include "listings/sass_effects.h"
#include "reports/model/result.h"

namespace lastbit::drift {

struct KernelCode {
  Listing listing;
  SassEffects effects;
  std::string problem;  // Why it could not be read; empty if it was.
};

class KernelCodes {
 public:
  explicit KernelCodes(const Recording& recording) : recording_(recording) {}

  // Reads several at once, to save time later.
  void prepare(std::vector<Index> kernels);
  const KernelCode& of(Index kernel);

 private:
  const Recording& recording_;
  std::map<Index, KernelCode> codes_;
};

// The innermost of a chain of inlined places that is not in a compiler's or a library's own headers.
std::string users_line(const Strings& locations);

// Why one launch varies on equal inputs, as far as its code and its replays show.

// What a launch gave when it was run many times from one snapshot. Zeros if it was not.
struct Replay {
  std::uint32_t runs = 0;
  std::uint32_t distinct = 0;
  std::vector<std::uint8_t> notes;  // Of each slot: see hashing::note.

  [[nodiscard]] bool varies() const { return distinct > 1; }
};

// The order of float atomics, if the replays vary and only as that order would make them.
std::optional<Cause> replayed_cause(const KernelCode& code, const Replay& replay);

// A float atomic in the code, with nothing tried.
std::optional<Cause> suspected_cause(const KernelCode& code);

// What was found and what is left to try, for a cause that is unknown.
std::string findings_on(const KernelCode& code, const Replay& replay);

}  // namespace lastbit::drift
