#include "reports/stored_text.h"

#include <algorithm>

#include "reports/accuracy_text.h"
#include "reports/listing_text.h"
#include "reports/matrix_text.h"
#include "reports/sparse_text.h"
#include "reports/survey_text.h"
#include "reports/targets_text.h"
#include "reports/text_report.h"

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
