// Results side by side: a row for each subject, and a column for each target, compiler and flag set.
#include <fmt/core.h>

#include <functional>

#include "reports/html/sections.h"
#include "reports/text/phrases.h"

namespace lastbit::html {
namespace {

using Selected = std::vector<const Result*>;

std::string words(Strings parts) {
  std::erase(parts, "");
  return join(parts, " ");
}

// Numbers the keys in the order in which they first come.
struct Axis {
  Strings names;
  std::map<std::string, std::size_t> places;

  std::size_t place_of(const std::string& name) {
    const auto [place, is_new] = places.emplace(name, names.size());
    if (is_new) names.push_back(name);
    return place->second;
  }
};

std::string row_name(const Result& result) {
  return words({result.id, result.matrix.empty() ? result.subject : result.format, result.kernel,
                result.location, result.as<ExplainDetails>().got,
                result.inputs == "sample" || result.runs ? "" : result.inputs, join(result.range, " "),
                result.against, result.lane ? fmt::format("lane {}", *result.lane) : ""});
}

std::string cell_words(const Result& result) {
  if (result.verdict == Verdict::unavailable) return "not run";
  std::string kinds = join(cause_phrases(result), ", ");
  if (result.runs && result.distinct > 1U)
    return words({result.verdict == Verdict::fail ? "fail:" : "",
                  fmt::format("{} in {} runs:", plural(*result.distinct, "result"), *result.runs), kinds});
  if (result.verdict > Verdict::allowed) return words({name_of(result.verdict), kinds});
  if (!kinds.empty()) return kinds;
  if (const double ulps = result.as<FunctionDetails>().max_ulp; ulps > 0.5) return ulps_text(ulps) + " ULP";
  return result.runs && result.verdict == Verdict::pass ? "same bits" : name_of(result.verdict);
}

Markup cell_link(const Report& report, const Result& result) {
  const std::string model = result.evidence == Evidence::modelled ? " (modelled)" : "";
  return element(is_finding(result) ? "a" : "span",
                 {{"class", "cell " + name_of(result.verdict)},
                  {"href", is_finding(result) ? "#" + anchor_of(report, result) : ""},
                  {"title", result.summary}},
                 cell_words(result) + model);
}

Markup scrolling_table(const Markup& head, const Markup& body) {
  return with_class(
      "div", "scroll",
      with_class("table", "grid", element("thead", element("tr", head)) + element("tbody", body)));
}

Markup grid(const Report& report, const Selected& results, const std::string& caption) {
  Axis rows;
  Axis columns;
  std::map<std::pair<std::size_t, std::size_t>, Selected> cells;
  for (const Result* result : results) {
    const std::size_t row = rows.place_of(row_name(*result));
    cells[{row, columns.place_of(words({result->target, result->compiler, result->flag_set}))}].push_back(
        result);
  }
  if (cells.empty()) return {};
  // A table with a single column has room for each result's summary.
  const bool has_sentences = columns.names.size() == 1;
  Markup head = element("td", "");
  for (const std::string& name : columns.names)
    head += element("th", {{"scope", "col"}}, name.empty() ? "verdict" : name);
  if (has_sentences) head += element("td", "");
  Markup body;
  for (std::size_t row = 0; row < rows.names.size(); ++row) {
    Markup line = element("th", {{"scope", "row"}}, rows.names[row]);
    for (std::size_t column = 0; column < columns.names.size(); ++column) {
      Markup links;
      Markup sentences;
      for (const Result* result : cells[{row, column}]) {
        links += cell_link(report, *result);
        sentences += element("div", result->summary);
      }
      line += element("td", links) + (has_sentences ? with_class("td", "sentence", sentences) : Markup());
    }
    body += element("tr", line) + "\n";
  }
  return (caption.empty() ? Markup() : element("h3", caption)) + scrolling_table(head, body);
}

Selected where(const Report& report, const std::function<bool(const Result&)>& wanted) {
  Selected selected;
  for (const Result& result : report.results) {
    if (wanted(result)) selected.push_back(&result);
  }
  return selected;
}

bool is_sparse_cell(const Result& result) { return !result.matrix.empty() && !result.flag_set.empty(); }

Markup costs_of(const Report& report, const std::string& matrix) {
  Markup rows;
  for (const Cost& cost : report.costs) {
    if (cost.matrix != matrix) continue;
    rows += element("tr", element("th", words({cost.id, cost.format, cost.target, cost.flag_set})) +
                              element("td", phrase_for(cost.cause)) +
                              element("td", element("code", cost.remedy)) +
                              element("td", fmt::format("{:.3g} ms instead of {:.3g} ms",
                                                        cost.remedy_seconds * 1e3, cost.seconds * 1e3)));
  }
  if (rows.empty()) return rows;
  const Markup head =
      element("td", "") + element("th", "cause") + element("th", "fix") + element("th", "its time");
  return with_class("details", "more",
                    element("summary", "What the remedies cost") + scrolling_table(head, rows));
}

}  // namespace

Markup matrices(const Report& report) {
  const Selected flagged =
      where(report, [](const Result& result) { return !result.flag_set.empty() && !is_sparse_cell(result); });
  const Selected plain = where(report, [](const Result& result) { return result.flag_set.empty(); });
  const bool has_both = !flagged.empty() && !plain.empty();
  return grid(report, flagged, has_both ? "By flag set" : "") +
         grid(report, plain, has_both ? "With no flag set" : "");
}

Markup reproducibility(const Report& report) {
  Axis matrices;
  for (const Result* result : where(report, is_sparse_cell)) matrices.place_of(result->matrix);
  Markup all;
  for (const std::string& matrix : matrices.names) {
    all +=
        grid(report,
             where(report,
                   [&](const Result& result) { return is_sparse_cell(result) && result.matrix == matrix; }),
             matrix) +
        costs_of(report, matrix);
  }
  return all.empty()
             ? all
             : with_class(
                   "p", "aside",
                   "A cell compares its runs with each other, and with those under the default flags.") +
                   all;
}

}  // namespace lastbit::html
