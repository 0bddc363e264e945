// The output of `flags`: what each flag set changes, compared with the default flags.
#include <fmt/core.h>

#include <algorithm>

#include "reports/text/views.h"

namespace lastbit {
namespace {

// In the order of CauseKind.
constexpr std::string_view letters = "CRFDAdXmoUNZablurisKIPkL?";
static_assert(letters.size() == cause_names.size());

// The results of one flag set, with one compiler on one target.
struct Column {
  std::string name;
  bool is_reference = false;  // The first of each target, which the others are compared with.
  std::vector<Result> cells;
};

std::string row_name(const Result& result) {
  return result.id == "flags" ? result.subject : result.id + " " + result.subject;
}

std::vector<Column> columns_of(const Report& report) {
  std::vector<Column> columns;
  for (const Result& result : report.results) {
    Strings parts{report.environment.targets.size() > 1 ? result.target : "", result.compiler,
                  result.flag_set};
    std::erase(parts, "");
    const std::string name = join(parts, " ");
    if (columns.empty() || columns.back().name != name)
      columns.push_back({name, columns.empty() || columns.back().cells.front().target != result.target});
    columns.back().cells.push_back(result);
  }
  return columns;
}

bool is_trouble(const Result& result) { return result.verdict > Verdict::allowed; }

// For one function or program: a row for each flag set, and then each change in full.
std::string one_subject_text(const std::vector<Column>& columns, const TextStyle& style) {
  std::vector<Strings> rows{{"flag set", "flags", "result"}};
  std::vector<Result> shown;
  for (const Column& column : columns) {
    const Result& cell = column.cells.front();
    std::string outcome =
        cell.causes.empty() ? "the same bits" : "different bits: " + join(cause_phrases(cell), ", ");
    if (column.is_reference) outcome = "the others are compared with this";
    rows.push_back({column.name, cell.flags.value_or(""),
                    is_trouble(cell) ? name_of(cell.verdict) + "; see below" : outcome});
    if (style.verbose || is_trouble(cell) || (!column.is_reference && !cell.causes.empty()))
      shown.push_back(cell);
  }
  return "\n" + table(rows, style) + findings_text(shown, style);
}

std::string mark_for(const Result& result, std::map<std::string, std::string>& legend) {
  if (is_trouble(result)) return legend.emplace("!", "it failed or did not run; see below").first->first;
  std::string marks;
  for (const Cause& cause : result.causes) {
    const std::string letter(1, letters.at(static_cast<unsigned>(cause.kind)));
    legend[letter] = "different bits: " + phrase_for(cause.kind);
    if (!contains(marks, letter)) marks += letter;
  }
  return marks.empty() ? "." : marks;
}

std::string grid_text(const std::vector<Column>& columns, const Strings& subjects, const TextStyle& style) {
  std::map<std::string, std::string> legend{{".", "the same bits as with the default flags"}};
  std::vector<Strings> key{{"column", "flag set", "flags"}};
  std::vector<Strings> grid{{"expression", "by default it computes"}};
  std::map<std::string, std::size_t> rows;
  for (const std::string& subject : subjects) {
    rows[subject] = grid.size();
    grid.push_back({subject, ""});
  }
  std::size_t number = 0;
  for (const Column& column : columns) {
    const bool is_shown = !column.is_reference || std::ranges::any_of(column.cells, is_trouble);
    key.push_back(
        {is_shown ? std::to_string(++number) : "", column.name, column.cells.front().flags.value_or("")});
    for (std::size_t row = 0; is_shown && row < grid.size(); ++row)
      grid[row].push_back(row == 0 ? key.back().front() : "");
    for (const Result& cell : column.cells) {
      // A flag set that does not build has one result, with no subject.
      const std::size_t first = cell.subject.empty() ? 1 : rows.at(row_name(cell));
      for (std::size_t row = first; row < (cell.subject.empty() ? grid.size() : first + 1); ++row) {
        if (&column == columns.data()) grid[row][1] = cell.behaviour;
        if (is_shown)
          grid[row].back() = column.is_reference && !is_trouble(cell) ? "." : mark_for(cell, legend);
      }
    }
  }
  std::string text = "\n" + table(key, style) + "\n" + table(grid, style) + "\n";
  for (const auto& [mark, meaning] : legend) text += fmt::format("  {}  {}\n", mark, meaning);
  return text;
}

// The first expression that shows each cause under each smallest set of flags.
std::string examples_text(const std::vector<Column>& columns, const TextStyle& style) {
  std::vector<Result> shown;
  Strings seen;
  for (const Column& column : columns) {
    for (const Result& cell : column.cells) {
      const std::size_t known = seen.size();
      for (const Cause& cause : column.is_reference ? std::vector<Cause>{} : cell.causes)
        append_once(seen, name_of(cause.kind) + cause.flags);
      if (style.verbose || is_trouble(cell) || seen.size() > known) shown.push_back(cell);
    }
  }
  const bool has_heading = !style.verbose && !seen.empty();
  return (has_heading ? "\nOne example of each cause; --verbose shows every cell\n" : "") +
         findings_text(shown, style);
}

// The functions whose error some flag set changes, each first with the default flags.
std::string costs_text(const Report& report, const TextStyle& style) {
  std::map<Strings, std::vector<const Result*>> builds;
  const auto builds_of = [&](const Result& result) -> auto& {
    return builds[{row_name(result), result.target, result.compiler}];
  };
  for (const Result& result : report.results) {
    if (result.is<FunctionDetails>()) builds_of(result).push_back(&result);
  }
  std::vector<Result> shown;
  for (const Result& plain : report.results) {
    if (!plain.is<FunctionDetails>() || plain.flag_set != "default") continue;
    const std::size_t first = shown.size();
    shown.push_back(plain);
    for (const Result* other : builds_of(plain)) {
      if (other->digest != plain.digest) shown.push_back(*other);
    }
    if (shown.size() == first + 1) shown.pop_back();
  }
  return shown.empty() ? ""
                       : "\nWhat that costs in accuracy; 'lastbit flags --as ID' tries more inputs" +
                             accuracy_table(shown, style);
}

}  // namespace

std::string matrix_text(const Report& report, const TextStyle& style) {
  if (std::ranges::any_of(report.results, [](const Result& result) { return result.flag_set.empty(); }))
    return results_text(report, style);
  Strings subjects;
  for (const Result& result : report.results) {
    if (!result.subject.empty()) append_once(subjects, row_name(result));
  }
  const std::vector<Column> columns = columns_of(report);
  return target_headings(report, style) +
         (subjects.size() <= 1 ? one_subject_text(columns, style)
                               : grid_text(columns, subjects, style) + examples_text(columns, style)) +
         costs_text(report, style) + disagreements_text(report, style) + closing_line(report, style);
}

}  // namespace lastbit
