// Named sets of compiler flags, and what the compilers' manuals say of single flags.
#pragma once

#include <string>
#include <vector>

#include "reports/model/result.h"
#include "support/sendable.h"
#include "targets/compiler.h"

namespace lastbit {

struct FlagSet {
  std::string name;
  Strings flags;
};
LASTBIT_SENDABLE(FlagSet, name, flags)

// "default" is first, and has no flags.
std::vector<FlagSet> built_in_flag_sets(CompilerFamily family);

// What the user asked for with --flag-set and --flag-sets.
struct FlagSetChoice {
  Strings names;             // Empty for all of them.
  std::vector<FlagSet> own;  // These replace built-in sets of the same name.

  // Takes "NAME" or "NAME=FLAGS". Throws InputError.
  void choose(const std::string& text);
  // Takes lines of "NAME = FLAGS", with # comments. Throws InputError naming the line.
  void define(const std::string& file_text, const std::string& file_name);
  // Leaves out names that only other compilers have. Throws InputError if that leaves none.
  [[nodiscard]] std::vector<FlagSet> resolve(CompilerFamily family) const;
};
LASTBIT_SENDABLE(FlagSetChoice, names, own)

// The flag, then all that it stands for if it is an umbrella, each inner umbrella before its own parts.
Strings expansion_of(CompilerFamily family, const std::string& flag);
// The kind of change that these flags are for; `unknown` if the manuals name none.
CauseKind documented_effect(CompilerFamily family, const Strings& flags);
std::string no_contraction_flag(CompilerFamily family);
// The flags with that one last, and no other that sets contraction.
Strings without_contraction(CompilerFamily family, Strings flags);

}  // namespace lastbit
