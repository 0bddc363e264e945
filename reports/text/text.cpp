#include "reports/text/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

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

// The baseline decides the outcome, so the run's own verdicts are not counted beside it.
std::string against_baseline(const Report& report, const TextStyle& style) {
  std::vector<Result> shown = report.results;
  if (!style.verbose) std::erase_if(shown, std::not_fn(could_not_run));
  const std::vector<Result>& changes = report.changes.value();
  std::string text = target_headings(report, style) + findings_text(shown, style) +
                     changes_text(changes, style) + "\n" + warnings_text(report, style) +
                     changes_line(changes, style);
  if (count_verdicts(changes).contains(Verdict::fail))
    return text + wrap("", 0,
                       "If that is intended, the JSON of this run is the new baseline; --json writes it.",
                       style);
  if (const std::uint64_t failures = count_verdicts(report.results)[Verdict::fail];
      failures != 0 && changes.empty())
    text += wrap("", 0,
                 fmt::format("The baseline already holds {}; --verbose shows every result.",
                             plural(failures, "known failure")),
                 style);
  return text;
}

std::string laid_out(const Report& report, const TextStyle& style) {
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
      return changes_text(report.results, style) + "\n" + warnings_text(report, style) +
             changes_line(report.results, style);
    case Maker::inspect:
      if (!any(lists_one_build)) break;
      return listing_text(report, style);
    case Maker::flags:
      return any(sweeps_a_function) ? accuracy_text(report, style) : matrix_text(report, style);
    default: break;
  }
  return results_text(report, style);
}

}  // namespace

std::string to_text(const Report& report, const TextStyle& style) {
  const std::string text =
      style.verbose ? laid_out(report, style) : laid_out(with_short_names(report), style);
  // Each part opens with an empty line, which the first does not need.
  return text.substr(std::min(text.find_first_not_of('\n'), text.size()));
}

}  // namespace lastbit
