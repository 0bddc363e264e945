// Splits nvdisasm's text into kernels and instructions.
#pragma once

#include <functional>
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

  [[nodiscard]] bool has(std::string_view modifier) const { return contains(modifiers, modifier); }
  [[nodiscard]] bool is_atomic() const {
    return opcode.starts_with("ATOM") || (opcode.starts_with("RED") && opcode != "REDUX");
  }
  // "f32" for an atomic on that format; empty for any other instruction.
  [[nodiscard]] std::string atomic_format() const;
};

// A kernel or a function, without the helpers that follow it.
struct Section {
  std::string symbol;
  std::vector<Line> lines;
  long first_parameter = 0;  // Where its arguments start in constant bank 0.
  bool calls_out = false;
};

// The slow paths of division and the like.
bool is_helper(std::string_view name);

// Calls `take` for each section.
void for_each_section(std::string_view text, const std::function<void(const Section&)>& take);

}  // namespace lastbit::sass
