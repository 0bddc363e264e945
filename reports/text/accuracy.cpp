#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/text/views.h"

namespace lastbit {

std::string accuracy_table(const std::vector<Result>& results, const TextStyle& style) {
  std::vector<Strings> rows{{"id", "function", "target", "flag set", "inputs", "verdict",
                             "largest error (ULPs)", "correctly rounded", "worst input"}};
  for (const Result& result : results) {
    if (!result.is<FunctionDetails>()) continue;
    const auto& function = result.as<FunctionDetails>();
    const double share = function.correctly_rounded;
    rows.push_back({result.id, result.subject, result.target, result.flag_set, result.inputs,
                    name_of(result.verdict), ulps_text(function.max_ulp),
                    share == 1 ? "all" : fmt::format("{:.3f}%", std::floor(share * 1e5) / 1e3),
                    share == 1 || !function.worst ? "" : join(function.worst->inputs, " ")});
  }
  if (rows.size() == 1) return "";
  // Leaves out the flag sets and the targets where they are all alike.
  for (const std::ptrdiff_t column : {3, 2}) {
    if (!std::all_of(rows.begin() + 1, rows.end(),
                     [&](const Strings& row) { return row[column] == rows[1][column]; }))
      continue;
    for (Strings& row : rows) row.erase(row.begin() + column);
  }
  return "\n" + table(rows, style);
}

std::string accuracy_text(const Report& report, const TextStyle& style) {
  std::string text = target_headings(report, style) + accuracy_table(report.results, style);
  for (const Result& result : report.results) {
    if (style.verbose || result.verdict > Verdict::allowed || !result.is<FunctionDetails>())
      text += result_text(result, style);
  }
  return text + closing_line(report, style);
}

}  // namespace lastbit
