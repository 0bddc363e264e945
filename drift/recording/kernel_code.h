// The machine code of a recording's kernels, disassembled when it is asked for.
#pragma once

#include <map>

#include "drift/recording/recording.h"
#include "listings/listing.h"
#include "listings/sass_effects.h"

namespace lastbit::drift {

struct Code {
  Listing listing;
  SassEffects effects;
  std::string problem;  // Why it could not be read; empty if it was.
};

class KernelCodes {
 public:
  explicit KernelCodes(const Recording& recording) : recording_(recording) {}

  // Reads several at once, to save time later.
  void prepare(std::vector<Index> kernels);
  const Code& of(Index kernel);

 private:
  const Recording& recording_;
  std::map<Index, Code> codes_;
};

// The innermost of a chain of inlined places that is not in a compiler's or a library's own headers.
std::string users_line(const Strings& locations);

}  // namespace lastbit::drift
