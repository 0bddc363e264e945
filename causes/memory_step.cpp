// Whether the outputs depend on memory that nothing wrote, and on which.
#include <fmt/core.h>

#include <span>

#include "causes/steps.h"

namespace lastbit {
namespace {

Observation filled(Search& search, std::uint8_t fill, std::span<const std::string> only = {}) {
  return search.observe_with(1, [&](Conditions& c) {
    c.fresh = fill;
    c.only.assign(only.begin(), only.end());
  });
}

// Finds those of the arrays whose fill alone changes the outputs, by halves. If a whole matters and its first
// half does not, the second must, and needs no run of its own until it is one array.
void narrow(Search& search, std::uint8_t fill, std::span<const std::string> arrays, bool must_matter,
            Finding& finding) {
  Strings& found = finding.with.only;
  if (arrays.empty() || found.size() == search.can.most_places) return;
  if (arrays.size() == 1 || !must_matter) {
    if (search.experiment.agree(search.trace.settled, filled(search, fill, arrays))) return;
    if (arrays.size() == 1) return found.push_back(arrays.front());
  }
  const std::size_t known = found.size();
  narrow(search, fill, arrays.first(arrays.size() / 2), false, finding);
  narrow(search, fill, arrays.subspan(arrays.size() / 2), found.size() == known, finding);
}

}  // namespace

void fill_memory(Search& search) {
  const Experiment& experiment = search.experiment;
  const Observation& settled = search.trace.settled;
  for (const std::uint8_t fill : search.can.fills) {
    const Observation seen = filled(search, fill);
    if (experiment.agree(settled, seen)) continue;
    // Closed code may vary too rarely for the plain runs to have shown it. Such a difference would not come
    // twice alike and then go with the fill.
    if (!search.can.order) {
      const Observation again = filled(search, fill);
      if (experiment.agree(settled, again) || !experiment.agree(seen, again) ||
          !experiment.agree(settled, filled(search, 0)))
        continue;
    }
    Finding finding = search.between(settled, seen, CauseKind::uninitialised_memory);
    finding.with.fresh = fill;
    narrow(search, fill, search.places(CauseKind::uninitialised_memory), true, finding);
    const Strings& arrays = finding.with.only;
    search.add(finding, proof::Intervention{"that memory zeroed first", finding.positions.size(), 0},
               fmt::format("the result changes when {} starts as bytes of {:#04x} instead of 0",
                           arrays.empty() ? "uninitialised memory" : join(arrays, " or "), fill),
               search.places(CauseKind::launch_shape));
    return;
  }
}

}  // namespace lastbit
