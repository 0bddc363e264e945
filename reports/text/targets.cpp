#include <fmt/core.h>

#include <algorithm>

#include "reports/text/views.h"

namespace lastbit {
namespace {

const std::string absent = "-";

bool has_several_targets(const Report& report) {
  return std::ranges::any_of(
      report.results, [&](const Result& result) { return result.target != report.results.front().target; });
}

std::string cell_for(const Result& result) {
  const std::string verdict = name_of(result.verdict);
  if (result.id.starts_with("contract.") && result.verdict <= Verdict::allowed) return result.behaviour;
  return result.mismatches.value_or(0) == 0
             ? verdict
             : fmt::format("{} ({} differ)", verdict, with_commas(*result.mismatches));
}

bool differs(const Strings& cells) {
  Strings answers;
  for (const std::string& cell : cells) {
    if (cell != absent) append_once(answers, cell);
  }
  return answers.size() > 1;
}

std::string side_by_side(const Report& report, bool only_differences, const TextStyle& style) {
  Strings columns;
  Strings evidence;
  std::vector<Strings> names;
  std::map<std::pair<Strings, std::size_t>, std::string> cells;
  for (const Result& result : report.results) {
    if (only_differences && (result.inputs == "sample" || result.runs)) continue;
    const std::string column(trim(result.target + " " + result.compiler));
    append_once(columns, column);
    evidence.resize(columns.size());
    const std::size_t index = std::ranges::find(columns, column) - columns.begin();
    if (result.evidence) evidence[index] = evidence_names.at(static_cast<unsigned>(*result.evidence));
    const std::string lane = result.lane ? fmt::format(" lane {}", *result.lane) : "";
    const Strings name{result.id, result.subject,
                       std::string(trim(result.inputs + lane + " " + result.flag_set))};
    append_once(names, name);
    cells[{name, index}] = cell_for(result);
  }
  std::vector<Strings> rows{joined({"", "", ""}, columns), joined({"", "", ""}, evidence)};
  for (const Strings& name : names) {
    Strings own;
    for (std::size_t column = 0; column < columns.size(); ++column)
      own.push_back(cells.try_emplace({name, column}, absent).first->second);
    if (!only_differences || differs(own)) rows.push_back(joined(name, own));
  }
  return rows.size() > 2 ? table(rows, style) : "";
}

}  // namespace

std::string differences_table(const Report& report, const TextStyle& style) {
  const std::string rows = has_several_targets(report) ? side_by_side(report, true, style) : "";
  return rows.empty() ? "" : "\nSide by side, where the results differ\n" + rows;
}

std::string disagreements_text(const Report& report, const TextStyle& style) {
  if (!has_several_targets(report)) return "";
  if (report.disagreements.empty())
    return "\nThe targets gave the same bits on all the inputs that were compared.\n";
  std::string text = "\nWhere the targets disagree\n";
  for (const Disagreement& one : report.disagreements) {
    const std::string set = one.flag_set.empty() ? "" : " [" + one.flag_set + "]";
    text +=
        wrap("  ", 2, fmt::format("{} as {}{} differs in {}", one.subject, one.id, set, one.what), style) +
        wrap("    ", 4, one.text, style);
  }
  return text;
}

std::string sweep_text(const Report& report, const TextStyle& style) {
  constexpr std::ptrdiff_t most_in_full = 8;
  const bool are_many = std::ranges::count_if(report.results, [](const Result& result) {
                          return result.is<FunctionDetails>();
                        }) > most_in_full;
  if (!has_several_targets(report))
    return are_many ? accuracy_text(report, style) : results_text(report, style);
  std::string text = target_headings(report, style) + "\n" + side_by_side(report, false, style) +
                     accuracy_table(report.results, style);
  std::vector<Result> shown;
  for (const Result& result : report.results) {
    const bool table_says_all = result.verdict == Verdict::pass ||
                                (result.verdict == Verdict::allowed && result.id.starts_with("contract."));
    if (style.verbose || !table_says_all) shown.push_back(result);
  }
  return text + findings_text(shown, style) + disagreements_text(report, style) + closing_line(report, style);
}

}  // namespace lastbit
