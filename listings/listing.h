// Compiled code: its floating-point instructions, and all that each routine computes.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.h"

namespace lastbit {

namespace flow {
class Program;
}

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
  bool may_fuse = false;       // A later stage of compilation is free to fuse it.
  Strings locations;           // "file:line", innermost first, then each place that it was inlined into.
  std::uint64_t position = 0;  // Tells it from the other instructions of its routine.
  Strings products;            // For each lane, what is multiplied, named by where the values came from.
  // What else tells it from others of its kind: min from max, sin from cos, one conversion from another.
  std::string variant;
  bool returns_signalling = false;  // A min or max that a signalling NaN can reach, under AMD's IEEE mode.
  unsigned repeats = 1;             // How many instructions of the code it stands for.

  // The operation's name in terms that all instruction sets share, such as "fma.f32.ftz".
  [[nodiscard]] std::string operation() const;
  [[nodiscard]] std::string location() const { return locations.empty() ? "" : locations.front(); }
};

// A kernel or a function.
struct Routine {
  // A clone is a compiler's variant of a function, which only that file calls.
  enum class Role : std::uint8_t { function, clone, start_up };

  std::string name;
  std::vector<Instruction> instructions;
  std::string modes;  // Of an AMD kernel, from its descriptor.
  // Routines of one name count as one, so its instructions and its definition may come in separate parts.
  Role role = Role::function;
  bool is_private = false;  // Only its own file can call it.
  std::shared_ptr<flow::Program> program;
  std::uint32_t definition = 0;
  std::string code_hash;  // In place of a definition, where a file is too large for those.
};

using Listing = std::vector<Routine>;

// Demangled, without the suffixes that compilers give to clones.
std::string readable_name(const std::string& symbol);
// "kernel", for the symbol of "void library::kernel<float>(int)".
std::string bare_name(const std::string& symbol);

// Each takes the text that a tool printed: nvdisasm -c -gi, PTX itself, or lastbit-llvm. Constants are read
// from the file's own bytes.
Listing read_sass(std::string_view text, std::string cubin = {});
// Throws InputError if the text stops inside a function.
Listing read_ptx(std::string_view text);
Listing read_x86(std::string_view text, std::string object);
Listing read_ir(std::string_view text);

}  // namespace lastbit
