#include "reports/text/text.h"

#include <algorithm>

#include "reports/text/views.h"

namespace lastbit {
namespace {

// Of a comparison of reports, only the pass that stands for "no change" has no details, and no evidence.
bool compares_reports(const Result& result) {
  return result.is<ChangeDetails>() || (result.verdict == Verdict::pass && !result.evidence);
}

bool lists_one_build(const Result& result) {
  return result.is<ListingDetails>() ? !result.as<ListingDetails>().changed : result.id != "inspect";
}

// As `flags --as` does. The cells of a matrix are on the input set "sample", or are a whole program's.
bool sweeps_a_function(const Result& result) { return result.inputs != "sample" && result.id != "flags"; }

std::string against_baseline(const Report& report, const TextStyle& style) {
  std::string text = target_headings(report, style);
  for (const Result& result : report.results) text += could_not_run(result) ? result_text(result, style) : "";
  return text + closing_line(report, style) + changes_text(*report.changes, style);
}

}  // namespace

std::string to_text(const Report& report, const TextStyle& style) {
  if (report.changes) return against_baseline(report, style);
  if (report.results.empty()) return results_text(report, style);
  const auto any = [&](auto holds) { return std::ranges::any_of(report.results, holds); };
  switch (report.made_by) {
    case Maker::survey: return survey_text(report, style);
    case Maker::sweep:
    case Maker::check: return sweep_text(report, style);
    case Maker::sparse: return sparse_text(report, style);
    case Maker::solve: return solve_text(report, style);
    case Maker::list: return list_text(report, style);
    case Maker::targets: return usability_text(report, style);
    case Maker::diff:
      if (!std::ranges::all_of(report.results, compares_reports)) break;
      return warnings_text(report, style) + changes_text(report.results, style);
    case Maker::inspect:
      if (!any(lists_one_build)) break;
      return listing_text(report, style);
    case Maker::flags:
      return any(sweeps_a_function) ? accuracy_text(report, style) : matrix_text(report, style);
    default: break;
  }
  return results_text(report, style);
}

}  // namespace lastbit
