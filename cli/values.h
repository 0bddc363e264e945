// Options that several commands take, and the reading of their values. Each throws InputError, naming the
// option.
#pragma once

#include <optional>

#include "cli/command.h"
#include "semantics/format.h"

namespace lastbit::cli {

std::uint64_t whole_number(const std::string& option, const std::string& text, std::uint64_t least,
                           std::uint64_t most);

// The value of --type.
const Format& f32_or_f64(const std::string& name);

// The option --max-ulp.
struct UlpBound {
  std::string text;

  Argument argument() {
    return {"--max-ulp", "ULPS", "For arithmetic and math functions: the largest error that passes", &text};
  }
  [[nodiscard]] std::optional<double> value() const;
};

// The options -I and -D, for a command that compiles the user's files.
struct Preprocessing {
  Strings folders;
  Strings macros;

  std::vector<Argument> arguments();
  // Throws InputError for a folder that is not one.
  [[nodiscard]] Strings flags() const;
};

}  // namespace lastbit::cli
