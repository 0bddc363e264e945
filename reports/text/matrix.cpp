#include <fmt/core.h>

#include <algorithm>

#include "reports/text/views.h"

namespace lastbit {
namespace {

// In the order of CauseKind.
constexpr std::string_view letters = "CRFDAdXmoUNZalurisKI?";
static_assert(letters.size() == cause_names.size());

std::string column_name(const Result& result, bool several_targets) {
  Strings parts{several_targets ? result.target : "", result.compiler, result.flag_set};
  std::erase(parts, "");
  return join(parts, " ");
}

std::string row_name(const Result& result) {
  return result.id == "flags" ? result.subject : result.id + " " + result.subject;
}

std::string mark_for(const Result& result, std::map<char, CauseKind>& legend) {
  if (result.verdict > Verdict::allowed) return "!";
  std::string marks;
  for (const Cause& cause : result.causes) {
    const char letter = letters.at(static_cast<unsigned>(cause.kind));
    legend[letter] = cause.kind;
    if (marks.find(letter) == std::string::npos) marks += letter;
  }
  return marks.empty() ? "." : marks;
}

// Each cell in full where there is one subject; otherwise a line a cell, under the flags that they share.
// `shown` remembers the column in which each group of lines first appeared.
std::string column_details(const std::vector<const Result*>& cells, bool in_full, std::size_t column,
                           std::map<std::string, std::size_t>& shown, const TextStyle& style) {
  std::string text;
  std::map<std::pair<std::string, CauseKind>, std::string> groups;
  for (const Result* cell : cells) {
    if (cell->verdict > Verdict::allowed) {
      text += result_text(*cell, style);
      continue;
    }
    for (const Cause& cause : cell->causes) {
      if (in_full) text += cause_text(cause, style);
      if (in_full || !cause.witness) continue;
      const Witness& witness = *cause.witness;
      groups[{cause.detail, cause.kind}] +=
          wrap("    ", 4,
               fmt::format("{}{}: {} gave {}, not {}", row_name(*cell),
                           cell->behaviour.empty() ? "" : " is " + cell->behaviour, join(witness.inputs, " "),
                           witness.got, witness.expected),
               style);
    }
  }
  for (const auto& [key, lines] : groups) {
    const auto [first, is_new] = shown.emplace(lines, column);
    text += wrap("  ", 2, fmt::format("{}: {}", name_of(key.second), key.first), style);
    text += is_new ? lines : fmt::format("    the same cells and witnesses as in column {}\n", first->second);
  }
  return text;
}

// The functions whose error some flag set changes, each first with the default flags.
std::string costs_text(const Report& report) {
  std::vector<Result> shown;
  for (const Result& plain : report.results) {
    if (!plain.is<FunctionDetails>() || plain.flag_set != "default") continue;
    const std::size_t first = shown.size();
    shown.push_back(plain);
    std::ranges::copy_if(report.results, std::back_inserter(shown), [&](const Result& other) {
      return row_name(other) == row_name(plain) && other.target == plain.target &&
             other.compiler == plain.compiler && other.is<FunctionDetails>() && other.digest != plain.digest;
    });
    if (shown.size() == first + 1) shown.pop_back();
  }
  return shown.empty() ? ""
                       : "\nWhat that costs in accuracy; 'flags --as ID' measures it on more inputs\n" +
                             accuracy_table(shown);
}

}  // namespace

std::string matrix_text(const Report& report, const TextStyle& style) {
  if (std::ranges::any_of(report.results, [](const Result& result) { return result.flag_set.empty(); }))
    return results_text(report, style);
  Strings rows;
  Strings names;
  std::vector<std::vector<const Result*>> columns;
  for (const Result& result : report.results) {
    const std::string name = column_name(result, report.environment.targets.size() > 1);
    if (names.empty() || names.back() != name) {
      names.push_back(name);
      columns.emplace_back();
    }
    columns.back().push_back(&result);
    if (!result.subject.empty()) append_once(rows, row_name(result));
  }
  // The first column of each target is what the others are compared with.
  const auto is_reference = [&](std::size_t c) {
    return c == 0 || columns[c][0]->target != columns[c - 1][0]->target;
  };

  std::map<char, CauseKind> legend;
  std::vector<Strings> key;
  std::vector<Strings> grid(rows.size() + 1, Strings(columns.size() + 2));
  std::string details;
  std::map<std::string, std::size_t> shown;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    key.push_back({fmt::format("{:>2}", c), names[c], columns[c][0]->flags.value_or("")});
    grid[0][c + 1] = std::to_string(c);
    for (const Result* cell : columns[c]) {
      for (std::size_t r = 0; r < rows.size(); ++r) {
        if (!cell->subject.empty() && rows[r] != row_name(*cell)) continue;
        grid[r + 1][0] = rows[r];
        grid[r + 1][c + 1] =
            is_reference(c) && cell->verdict <= Verdict::allowed ? "=" : mark_for(*cell, legend);
        if (c == 0) grid[r + 1].back() = cell->behaviour;
      }
    }
    std::vector<const Result*> cells = columns[c];
    std::erase_if(cells,
                  [&](const Result* cell) { return is_reference(c) && cell->verdict <= Verdict::allowed; });
    const std::string own = column_details(cells, rows.size() == 1, c, shown, style);
    if (!own.empty()) details += fmt::format("{} {}\n{}", c, names[c], own);
  }
  if (rows.size() > 1) grid[0].back() = "column 0 computes";
  Strings meanings{"= reference", ". same bits"};
  for (const auto& [letter, kind] : legend) meanings.push_back(fmt::format("{} {}", letter, name_of(kind)));
  if (std::ranges::any_of(report.results,
                          [](const Result& result) { return result.verdict > Verdict::allowed; }))
    meanings.emplace_back("! see below");
  return target_headings(report, style) + table(key) + "\n" + table(grid) +
         wrap("", 0, join(meanings, ", "), style) + "\n" + details + costs_text(report) +
         disagreements_text(report, style) + closing_line(report, style);
}

}  // namespace lastbit
