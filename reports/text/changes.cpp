#include <fmt/core.h>

#include <algorithm>

#include "reports/text/views.h"

namespace lastbit {
namespace {

constexpr std::size_t shown_in_a_group = 2;

std::string group_text(std::vector<Result> group, const std::string& name, const TextStyle& style) {
  std::string text;
  for (std::size_t i = 0; i < std::min(group.size(), shown_in_a_group); ++i) {
    for (Cause& cause : group[i].causes) cause.remedy = i == 0 ? cause.remedy : "";
    text += result_text(group[i], style);
  }
  if (group.size() > shown_in_a_group) {
    text += fmt::format("{:{}}... and {} more ({}); --json lists them all\n", "", verdict_column,
                        group.size() - shown_in_a_group, name);
  }
  return text;
}

std::string group_name(const Result& change) {
  if (!change.causes.empty()) return join(kinds_of(change), " and ");
  const Change kind = change.as<ChangeDetails>().change;
  return kind == Change::changed ? "with no known cause"
                                 : std::string(change_names.at(static_cast<unsigned>(kind)));
}

}  // namespace

std::string changes_text(const std::vector<Result>& changes, const TextStyle& style) {
  std::map<std::string, std::vector<Result>> by_cause;
  std::vector<Result> undecided;
  for (const Result& change : changes) {
    if (change.verdict == Verdict::fail) by_cause[group_name(change)].push_back(change);
    if (change.verdict == Verdict::inconclusive) undecided.push_back(change);
  }
  if (by_cause.empty() && undecided.empty()) return "Nothing has changed from the baseline.\n";
  std::string text;
  Strings counts;
  std::size_t changed = 0;
  for (const auto& [name, group] : by_cause) {
    counts.push_back(fmt::format("{} {}", group.size(), name));
    changed += group.size();
    text += group_text(group, name, style);
  }
  Strings closing;
  if (changed != 0)
    closing.push_back(
        fmt::format("{} from the baseline: {}.", plural(changed, "change"), join(counts, ", ")));
  if (!undecided.empty())
    closing.push_back(
        fmt::format("{} could not be compared with the baseline.", plural(undecided.size(), "result")));
  return text + group_text(undecided, "not compared", style) + wrap("", 0, join(closing, " "), style);
}

}  // namespace lastbit
