#include "reports/changes_text.h"

#include <fmt/core.h>

#include "reports/text_report.h"

namespace lastbit {

std::string changes_text(const std::vector<Result>& changes, const TextStyle& style) {
  constexpr std::size_t shown_for_a_cause = 2;
  if (changes.empty()) return "Nothing has changed from the baseline.\n";
  std::map<std::string, std::vector<Result>> by_cause;
  for (const Result& change : changes) {
    Strings kinds = kinds_of(change);
    if (kinds.empty()) kinds.emplace_back(change.summary.starts_with("Missing") ? "missing" : "other");
    by_cause[join(kinds, " and ")].push_back(change);
  }
  std::string text;
  Strings counts;
  for (auto& [kinds, group] : by_cause) {
    counts.push_back(fmt::format("{} {}", group.size(), kinds));
    for (std::size_t i = 0; i < std::min(group.size(), shown_for_a_cause); ++i) {
      for (Cause& cause : group[i].causes) cause.remedy = i == 0 ? cause.remedy : "";
      text += result_text(group[i], style);
    }
    if (group.size() > shown_for_a_cause) {
      text += fmt::format("{:{}}... and {} more ({}); --json lists them all\n", "", verdict_column,
                          group.size() - shown_for_a_cause, kinds);
    }
  }
  return text +
         wrap("", 0,
              fmt::format("{} from the baseline: {}.", plural(changes.size(), "change"), join(counts, ", ")),
              style);
}

}  // namespace lastbit
