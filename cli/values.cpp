#include "cli/values.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <filesystem>

#include "support/errors.h"

namespace lastbit::cli {

std::uint64_t whole_number(const std::string& option, const std::string& text, std::uint64_t least,
                           std::uint64_t most) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < least || number > most) {
    throw InputError(
        fmt::format("{} takes a whole number from {} to {}, not '{}'", option, least, most, text));
  }
  return number;
}

const Format& f32_or_f64(const std::string& name) {
  if (name == "f32" || name == "float") return formats::f32;
  if (name == "f64" || name == "double") return formats::f64;
  throw InputError(fmt::format("--type takes f32 or f64, not '{}'", name));
}

std::optional<double> UlpBound::value() const {
  if (text.empty()) return std::nullopt;
  double ulps = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), ulps);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(ulps) || ulps < 0)
    throw InputError(fmt::format("--max-ulp takes a number that is 0 or more, such as 2.5, not '{}'", text));
  return ulps;
}

std::vector<Argument> Preprocessing::arguments() {
  return {{"-I", "DIR", "Search this folder for headers", &folders},
          {"-D", "NAME[=VALUE]", "Define a macro", &macros}};
}

Strings Preprocessing::flags() const {
  Strings flags;
  for (const std::string& folder : folders) {
    std::error_code ignored;
    if (!std::filesystem::is_directory(folder, ignored))
      throw InputError(fmt::format("-I '{}' is not a folder", folder));
    flags.push_back("-I" + folder);
  }
  for (const std::string& macro : macros) flags.push_back("-D" + macro);
  return flags;
}

}  // namespace lastbit::cli
