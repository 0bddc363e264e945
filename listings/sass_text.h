// Splits nvdisasm's text into kernels and instructions.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.h"

namespace lastbit::sass {

struct Line {
  std::string opcode;  // Empty for a label.
  Strings modifiers;
  Strings operands;  // Without the predicates that lead them.

  std::string mnemonic;
  Strings locations;
  std::uint64_t address = 0;

  [[nodiscard]] bool has(std::string_view modifier) const { return contains(modifiers, modifier); }
  [[nodiscard]] bool is_one_of(const Strings& opcodes) const { return contains(opcodes, opcode); }
  [[nodiscard]] bool is_atomic() const {
    return opcode.starts_with("ATOM") || (opcode.starts_with("RED") && opcode != "REDUX");
  }
  // "f32" for an atomic on that format; empty for any other instruction.
  [[nodiscard]] std::string atomic_format() const;
};

// An instruction or a label, as it was printed.
struct Statement {
  std::string text;
  bool is_label = false;
  std::uint64_t address = 0;
  std::shared_ptr<const Strings> locations;
};

// A kernel or a function.
struct Section {
  std::string symbol;
  std::vector<Line> lines;   // Without the helpers that follow it.
  long first_parameter = 0;  // Where its arguments start in constant bank 0.
  int architecture = 0;
  std::vector<Statement> statements;
};

// The slow paths of division and the like.
bool is_helper(std::string_view name);

// Calls `take` for each section.
void for_each_section(std::string_view text, const std::function<void(const Section&)>& take);

}  // namespace lastbit::sass
