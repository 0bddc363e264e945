#include "reports/text/stored.h"

#include <algorithm>

#include "reports/text/accuracy.h"
#include "reports/text/listing.h"
#include "reports/text/matrix.h"
#include "reports/text/results.h"
#include "reports/text/sparse.h"
#include "reports/text/survey.h"
#include "reports/text/targets.h"

namespace lastbit {

std::string stored_text(const Report& report, const TextStyle& style) {
  const auto any = [&](auto holds) { return std::ranges::any_of(report.results, holds); };
  if (report.results.empty()) return to_text(report, style);
  switch (report.made_by) {
    case Maker::survey: return survey_text(report, style);
    case Maker::sweep:
    case Maker::check: return sweep_text(report, style);
    case Maker::sparse: return sparse_text(report, style);
    case Maker::solve: return solve_text(report, style);
    case Maker::list: return list_text(report, style);
    case Maker::targets: return usability_text(report, style);
    case Maker::inspect:
      return any([](const Result& result) { return result.is<ListingDetails>(); })
                 ? listing_text(report, style)
                 : to_text(report, style);
    case Maker::flags:
      // The cells of the matrix are all on the input set "sample", and those of `flags --as` on others.
      return any([](const Result& result) {
        return result.is<FunctionDetails>() && result.inputs != "sample";
      })
                 ? accuracy_text(report, style)
                 : matrix_text(report, style);
    default: return to_text(report, style);
  }
}

}  // namespace lastbit
