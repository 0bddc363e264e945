#include "drift/data/line_filter.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "support/errors.h"
#include "support/input_stream.h"

namespace lastbit::drift {
namespace {

constexpr double most_pattern_size = 1000;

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

// The C library writes each counted repeat out in full, and takes exponential time over a back reference.
void require_small(std::string_view option, const std::string& pattern) {
  auto size = static_cast<double>(pattern.size());
  std::size_t repeats = 0;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const std::string_view rest = std::string_view(pattern).substr(at + 1);
    if (pattern[at] == '\\' && !rest.empty() && rest[0] > '0' && rest[0] <= '9')
      throw InputError(
          fmt::format("{} {} has a back reference, which is not supported", option, excerpt(pattern)));
    if (pattern[at] == '\\') {
      ++at;
      continue;
    }
    repeats = contains("*+?{", {&pattern[at], 1}) ? repeats + 1 : (pattern[at] == ')' ? repeats : 0);
    if (repeats > 3) size = most_pattern_size + 1;
    if (pattern[at] != '{') continue;
    double most = 1;
    for (const std::string& count : split(rest.substr(0, rest.find('}')), ','))
      most = std::max(most, std::atof(count.c_str()));
    // Only a repeated group can hold other repeats.
    size = at > 0 && contains(")}*+?", {&pattern[at - 1], 1}) ? size * most : size + most;
  }
  if (size > most_pattern_size) {
    throw InputError(
        fmt::format("{} {} is too large: the limits are 1,000 characters with its repeats written "
                    "out, and three repeats of repeats",
                    option, excerpt(pattern)));
  }
}

// POSIX reads .*? as .*, which would hide more than the user meant.
void require_greedy(const std::string& pattern) {
  for (std::size_t at = 0; at + 1 < pattern.size(); at += pattern[at] == '\\' ? 2 : 1) {
    if (pattern[at] == '[') at = std::min(pattern.find(']', at + 2), pattern.size() - 2);
    if (!contains("*+}", {&pattern[at], 1}) || pattern[at + 1] != '?') continue;
    throw InputError(fmt::format(
        R"(--mask {} has a lazy repeat, which is not supported; in place of \[.*?\], write \[[^]]*\])",
        excerpt(pattern)));
  }
}

std::shared_ptr<regex_t> compile(std::string_view option, const std::string& pattern, int flags) {
  require_small(option, pattern);
  const bool ignores_case = pattern.starts_with("(?i)");
  regex_t compiled{};
  const int error = regcomp(&compiled, as_posix(pattern.substr(ignores_case ? 4 : 0)).c_str(),
                            REG_EXTENDED | flags | (ignores_case ? REG_ICASE : 0));
  if (error != 0) {
    std::array<char, 128> reason{};
    regerror(error, &compiled, reason.data(), reason.size());
    throw InputError(fmt::format("{} '{}' is not a regular expression: {}", option, pattern, reason.data()));
  }
  return {new regex_t(compiled), [](regex_t* own) {
            regfree(own);
            delete own;
          }};
}

// The first match from `start` on. The line may hold zero bytes.
std::optional<regmatch_t> find(const regex_t& pattern, const std::string& line, std::size_t start) {
  regmatch_t match{static_cast<regoff_t>(start), static_cast<regoff_t>(line.size())};
  return regexec(&pattern, line.c_str(), 1, &match, REG_STARTEND) == 0 ? std::optional(match) : std::nullopt;
}

std::string without_matches(const regex_t& pattern, const std::string& line) {
  std::string kept;
  std::size_t copied = 0;
  for (std::size_t from = 0; from < line.size();) {
    const std::optional<regmatch_t> match = find(pattern, line, from);
    if (!match) break;
    from = std::max(match->rm_eo, match->rm_so + 1);
    if (match->rm_eo == match->rm_so) continue;
    kept.append(line, copied, match->rm_so - copied).push_back(' ');
    copied = from;
  }
  return kept.append(line, copied);
}

}  // namespace

LineFilter::LineFilter(const Strings& ignored, const Strings& masks) {
  for (const std::string& pattern : ignored) ignored_.push_back(compile("--ignore", pattern, REG_NOSUB));
  for (const std::string& pattern : masks) {
    require_greedy(pattern);
    masks_.push_back(compile("--mask", pattern, 0));
  }
}

bool LineFilter::drops(const std::string& line) const {
  return std::ranges::any_of(ignored_,
                             [&](const auto& pattern) { return find(*pattern, line, 0).has_value(); });
}

std::string LineFilter::masked(std::string line) const {
  for (const auto& pattern : masks_) line = without_matches(*pattern, line);
  return line;
}

}  // namespace lastbit::drift
