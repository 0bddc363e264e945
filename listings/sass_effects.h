// What in a kernel's SASS, other than its arithmetic, can make one launch differ from another.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.h"

namespace lastbit {

struct SassSite {
  std::string mnemonic;
  Strings locations;  // As in Instruction.
};

struct ParameterRead {
  std::uint32_t offset;
  std::uint32_t size;  // 0 where a register is added, so that any later byte of that parameter may be read.
};

struct SassEffects {
  std::vector<SassSite> float_atomics;
  // Integer atomics whose old value is used: counters that hand out places, and compare-and-swap loops.
  std::vector<SassSite> ordering_atomics;
  std::vector<SassSite> clock_reads;
  std::vector<ParameterRead> parameter_reads;
  bool reads_shared_memory = false;
};

// Takes the same text as read_sass.
SassEffects read_sass_effects(std::string_view text);

}  // namespace lastbit
