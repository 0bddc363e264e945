#include "drift/data/line_filter.h"

#include <re2/re2.h>

#include <algorithm>

#include "support/errors.h"
#include "support/input_stream.h"

namespace lastbit::drift {
namespace {

std::shared_ptr<const RE2> compile(std::string_view option, const std::string& pattern) {
  RE2::Options options(RE2::Latin1);  // A log may hold any bytes.
  options.set_log_errors(false);
  // The longest alternative wins, as in POSIX, unless a repeat asks to be lazy.
  options.set_longest_match(!RE2::PartialMatch(pattern, R"((^|[^\\])[*+?}]\?)"));
  auto compiled = std::make_shared<const RE2>(pattern, options);
  if (!compiled->ok())
    throw InputError("{} {} is not a regular expression that RE2 takes: {}", option, excerpt(pattern),
                     compiled->error().substr(0, 200));
  return compiled;
}

// RE2's own replacement would put a blank at each empty match too.
std::string without_matches(const RE2& pattern, const std::string& line) {
  std::string kept;
  std::size_t copied = 0;
  re2::StringPiece match;
  for (std::size_t from = 0;
       from < line.size() && pattern.Match(line, from, line.size(), RE2::UNANCHORED, &match, 1);) {
    const auto start = static_cast<std::size_t>(match.data() - line.data());
    from = start + std::max<std::size_t>(match.size(), 1);
    if (match.empty()) continue;
    kept.append(line, copied, start - copied).push_back(' ');
    copied = from;
  }
  return kept.append(line, copied);
}

}  // namespace

LineFilter::LineFilter(const Strings& ignored, const Strings& masks) {
  for (const std::string& pattern : ignored) ignored_.push_back(compile("--ignore", pattern));
  for (const std::string& pattern : masks) masks_.push_back(compile("--mask", pattern));
}

bool LineFilter::drops(std::string_view line) const {
  return std::ranges::any_of(ignored_,
                             [&](const auto& pattern) { return RE2::PartialMatch(line, *pattern); });
}

std::string LineFilter::masked(std::string line) const {
  for (const auto& pattern : masks_) line = without_matches(*pattern, line);
  return line;
}

}  // namespace lastbit::drift
