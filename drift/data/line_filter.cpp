#include "drift/data/line_filter.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "support/errors.h"

namespace lastbit::drift {
namespace {

std::string as_posix(std::string_view pattern) {
  static const std::map<char, std::string> classes{
      {'d', "0-9"}, {'s', "[:space:]"}, {'w', "[:alnum:]_"}, {'t', "\t"}};
  std::string posix;
  bool in_brackets = false;
  bool owes_dash = false;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const std::string_view rest = pattern.substr(at);
    if (rest.size() > 1 && rest[0] == '\\') {
      const char escaped = pattern[++at];
      if (classes.contains(escaped)) {
        posix += in_brackets ? classes.at(escaped) : "[" + classes.at(escaped) + "]";
      } else if (in_brackets) {
        escaped == '-' ? void(owes_dash = true) : posix.push_back(escaped);
      } else {
        posix += escaped == 'D' ? "[^0-9]" : rest.substr(0, 2);
      }
    } else if (in_brackets && rest.starts_with("[:") && contains(rest, ":]")) {
      posix += rest.substr(0, rest.find(":]") + 2);
      at += rest.find(":]") + 1;
    } else if (!in_brackets && rest.starts_with("(?:")) {
      posix += '(';
      at += 2;
    } else {
      if (rest[0] == ']' && std::exchange(owes_dash, false)) posix += '-';
      if (rest[0] == '[' || rest[0] == ']') in_brackets = rest[0] == '[';
      posix += rest[0];
    }
  }
  return posix;
}

}  // namespace

LineFilter::LineFilter(const Strings& patterns) {
  for (const std::string& pattern : patterns) {
    const bool ignores_case = pattern.starts_with("(?i)");
    regex_t compiled{};
    const int error = regcomp(&compiled, as_posix(pattern.substr(ignores_case ? 4 : 0)).c_str(),
                              REG_EXTENDED | REG_NOSUB | (ignores_case ? REG_ICASE : 0));
    if (error != 0) {
      std::array<char, 128> reason{};
      regerror(error, &compiled, reason.data(), reason.size());
      throw InputError(fmt::format("--ignore '{}' is not a regular expression: {}", pattern, reason.data()));
    }
    patterns_.emplace_back(new regex_t(compiled), [](regex_t* own) {
      regfree(own);
      delete own;
    });
  }
}

bool LineFilter::drops(const std::string& line) const {
  return std::ranges::any_of(patterns_, [&](const auto& pattern) {
    return regexec(pattern.get(), line.c_str(), 0, nullptr, 0) == 0;
  });
}

}  // namespace lastbit::drift
