// What in a kernel's SASS, other than its arithmetic, can make one launch differ from another.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.h"

namespace lastbit {

struct SassSite {
  std::string mnemonic;
  Strings locations;  // As in Instruction.
  std::uint64_t address = 0;
  std::uint64_t loop_branch = 0;  // Of a float atomic that is a loop around a compare-and-swap.
};

struct ParameterRead {
  std::uint32_t offset;
  std::uint32_t size;  // 0 where a register is added, so that any later byte of that parameter may be read.
};

struct SassEffects {
  int architecture = 0;  // 90, for sm_90.
  std::vector<SassSite> float_atomics;
  // Integer atomics whose old value is used, such as counters that hand out places, and locks.
  std::vector<SassSite> ordering_atomics;
  std::vector<SassSite> polls;  // Loads that are made to see what other blocks store.
  std::vector<SassSite> clock_reads;
  std::vector<SassSite> global_stores;
  std::vector<SassSite> shared_loads;
  std::vector<SassSite> local_array_loads;                 // Not those of spilled registers.
  std::array<std::vector<SassSite>, 3> block_index_reads;  // Of x, y and z.
  std::vector<ParameterRead> parameter_reads;
  Strings formats;         // Those that it computes in.
  Strings matrix_formats;  // Those of the operands that it gives to tensor cores.
  bool uses_shared_memory = false;
  bool reads_grid_size = false;
  bool leaves_r1_unused = false;  // Its first instruction sets the stack pointer, and no other names it.
};

// Takes the same text as read_sass.
SassEffects read_sass_effects(std::string_view text);

}  // namespace lastbit
