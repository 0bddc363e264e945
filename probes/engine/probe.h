// A probe is a subject to sweep, with the rule that it should follow and the liberties that it may take.
#pragma once

#include <string>
#include <vector>

#include "probes/engine/permits.h"
#include "semantics/specification.h"
#include "support/files.h"
#include "support/text.h"

namespace lastbit {

// The header that gives a built-in subject the C library's math functions, on any target.
inline constexpr const char* c_math = "targets/shims/c_math.h";

inline constexpr const char* arithmetic_header = "lastbit/lastbit.h";

// "a", "a, b" or "a, b, c".
inline std::string operands_text(int count) { return std::string("a, b, c").substr(0, (3 * count) - 2); }

struct Probe {
  Specification specification;
  std::string subject;

  // A built-in subject is an expression in its operands, which have this type.
  std::string type;
  std::string expression;
  Strings headers;
  Strings needs;  // Features of the compiler.

  // The user's subject is a function in a file.
  Path file;
  std::string function;

  std::vector<Permit> permits;
  std::string only_inputs;  // For a subject that is made for one input set.
  bool in_survey = false;
  bool rounds_correctly = false;  // Of a function: a standard or its vendor says so.

  [[nodiscard]] bool is_built_in() const { return file.empty(); }
};

}  // namespace lastbit
