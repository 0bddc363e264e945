// Compiled code, reduced to its floating-point instructions.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.h"

namespace lastbit {

enum class Arithmetic : std::uint8_t {
  add,
  multiply,
  fma,
  divide,
  sqrt,
  function,
  minmax,
  convert,
  atomic,
  matrix
};

struct Instruction {
  Arithmetic kind = Arithmetic::add;
  std::string format;  // "f32"
  std::string mnemonic;
  std::string rounding;  // "rz", "ru" or "rd"; empty for nearest.
  bool flushes = false;
  bool approximate = false;
  bool may_fuse = false;  // A later stage of compilation is free to fuse it.
  Strings locations;      // "file:line", innermost first, then each place that it was inlined into.
  // For each lane, what is multiplied, and what is added, named by where the values came from.
  Strings products;
  Strings sums;
  Strings arguments;  // Of any other operation, in order where the order matters.
  // What else tells it from others of its kind: min from max, sin from cos, one conversion from another.
  std::string variant;
  bool returns_signalling = false;  // A min or max that a signalling NaN can reach, under AMD's IEEE mode.
  unsigned repeats = 1;             // How many instructions of the code it stands for.

  // The same whatever the instruction set: "fma.f32.ftz".
  [[nodiscard]] std::string operation() const;
  [[nodiscard]] std::string location() const { return locations.empty() ? "" : locations.front(); }
};

// A kernel or a function.
struct Routine {
  std::string name;
  std::vector<Instruction> instructions;
  bool calls_out = false;  // It calls code that may hold more arithmetic.
  std::string modes;       // Of an AMD kernel, from its descriptor.
};

using Listing = std::vector<Routine>;

// Demangled, without the suffixes that compilers give to clones.
std::string readable_name(const std::string& symbol);
// "kernel", for the symbol of "void library::kernel<float>(int)".
std::string bare_name(const std::string& symbol);

// Each takes the text that a tool printed: nvdisasm -c -gi, PTX itself, or lastbit-llvm.
Listing read_sass(std::string_view text);
// Throws InputError if the text stops inside a function.
Listing read_ptx(std::string_view text);
Listing read_x86(std::string_view text);
Listing read_ir(std::string_view text);

}  // namespace lastbit
