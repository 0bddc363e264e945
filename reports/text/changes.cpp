// What differs from a baseline, grouped by cause.
#include <fmt/core.h>

#include <algorithm>

#include "reports/text/views.h"

namespace lastbit {
namespace {

constexpr std::size_t shown_in_a_group = 2;

// What happened to a group of results, to follow a count such as "3 results".
std::string group_name(const Result& change) {
  switch (change.as<ChangeDetails>().change) {
    case Change::missing: return "missing from this run";
    case Change::added: return "new in this run";
    case Change::not_compared: return "not compared";
    case Change::changed: break;
  }
  Strings causes = cause_phrases(change);
  std::erase(causes, phrase_for(CauseKind::unknown));
  return causes.empty() ? "changed" : "changed by " + join(causes, " and ");
}

std::map<std::string, std::vector<Result>> groups_of(const std::vector<Result>& changes) {
  std::map<std::string, std::vector<Result>> groups;
  for (const Result& change : changes) {
    if (change.verdict == Verdict::fail) groups[group_name(change)].push_back(change);
    if (change.verdict == Verdict::inconclusive) groups["not compared"].push_back(change);
  }
  return groups;
}

}  // namespace

std::string changes_text(const std::vector<Result>& changes, const TextStyle& style) {
  std::string text;
  for (auto& [name, group] : groups_of(changes)) {
    const std::size_t hidden = style.verbose ? 0 : group.size() - std::min(group.size(), shown_in_a_group);
    group.resize(group.size() - hidden);
    text += findings_text(group, style);
    if (hidden != 0)
      text += "\n" + wrap("", 0,
                          fmt::format("... and {} {}; --verbose shows them all.",
                                      plural(hidden, "more result"), name),
                          style);
  }
  return text;
}

std::string changes_line(const std::vector<Result>& changes, const TextStyle& style) {
  Strings counts;
  for (const auto& [name, group] : groups_of(changes))
    counts.push_back(plural(group.size(), "result") + " " + name);
  if (counts.empty()) return "Nothing has changed from the baseline.\n";
  return wrap("", 0, fmt::format("Compared with the baseline: {}.", join(counts, "; ")), style);
}

}  // namespace lastbit
