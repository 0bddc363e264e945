#include "reports/compare/comparison.h"

#include <algorithm>

#include "support/errors.h"

namespace lastbit {

Report concatenated(std::vector<NamedReport> reports) {
  // Beside a report with a baseline, the failures of one without must not read as accepted.
  if (std::ranges::any_of(reports, [](const NamedReport& own) { return own.report.changes.has_value(); })) {
    for (NamedReport& own : reports) {
      if (own.report.changes) continue;
      std::ranges::copy_if(own.report.results, std::back_inserter(own.report.changes.emplace()),
                           [](const Result& result) { return result.verdict >= Verdict::inconclusive; });
    }
  }
  Report whole = reports.front().report;
  Strings commands{whole.command};
  for (auto own = reports.begin() + 1; own != reports.end(); ++own) {
    const Report& more = own->report;
    for (auto earlier = reports.begin(); earlier != own; ++earlier) {
      if (earlier->report == more)
        throw InputError("'{}' and '{}' overlap: they are one report", earlier->name, own->name);
    }
    const auto take = [](auto& list, const auto& items) {
      list.insert(list.end(), items.begin(), items.end());
    };
    take(whole.results, more.results);
    take(whole.costs, more.costs);
    take(whole.disagreements, more.disagreements);
    take(whole.reproducers, more.reproducers);
    if (more.changes) take(whole.changes ? *whole.changes : whole.changes.emplace(), *more.changes);
    append_each_once(whole.warnings, more.warnings);
    append_each_once(whole.environment.targets, more.environment.targets);
    whole.environment.seconds += more.environment.seconds;
    append_once(commands, more.command);
  }
  whole.command = join(commands, "; ");
  if (commands.size() > 1) whole.made_by = Maker::several;
  return whole;
}

}  // namespace lastbit
