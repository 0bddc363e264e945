#include "sparse/remedies.h"

#include <fmt/core.h>

namespace lastbit::sparse {

// A routine is recommended only once it has been seen to be steady and right on this problem.
std::string Remedies::steady_alternative() {
  std::string id = routine_.instead;
  const auto try_it = [&] {
    try {
      RoutineExperiment other = trial_.with(routine_named(id));
      const Observation seen = other.observe(other.usual(), runs_);
      return !seen.varies() && other.accuracy_of(seen).outside.count == 0;
    } catch (const DoesNotApply&) {
      return false;
    }
  };
  while (!id.empty() && !substitutes_.is_steady.get(id, try_it)) id = routine_named(id).instead;
  return id;
}

void Remedies::add(Result& result, const std::vector<Finding>& findings, bool is_first_set) {
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const Finding& finding = findings[i];
    Cost cost{result.id, result.format, result.target, result.matrix, result.flag_set, finding.cause.kind};
    if (!finding.cause.flags.empty()) {
      cost.remedy = flags_text(*trial_.launcher().target.compiler, finding.without.flags);
      untimed_.push_back({cost, finding.with, finding.without});
    } else if (cost.remedy = steady_alternative(); !cost.remedy.empty()) {
      std::string& remedy = result.causes[i].remedy;
      remedy = fmt::format("use {}, which gave the same bits in {} here{}", cost.remedy, plural(runs_, "run"),
                           finding.cause.location == in_the_analysis ? fmt::format("; or {}", remedy) : "");
      if (is_first_set) untimed_.push_back({cost, trial_.usual()});
    }
  }
}

std::vector<Cost> Remedies::costs() {
  std::vector<Cost> costs;
  if (untimed_.empty()) return costs;
  trial_.launcher().alone([&] {
    for (const auto& [untimed, with, without] : untimed_) {
      Cost& cost = costs.emplace_back(untimed);
      cost.seconds = trial_.seconds(with);
      if (without) {
        cost.remedy_seconds = trial_.seconds(*without);
        continue;
      }
      const Substitutes::Times times = substitutes_.times.get(cost.remedy, [&] {
        RoutineExperiment other = trial_.with(routine_named(cost.remedy));
        return Substitutes::Times{other.seconds(other.usual()), other.setup_seconds()};
      });
      cost.remedy_seconds = times.run;
      cost.remedy_setup_seconds = times.setup;
    }
  });
  return costs;
}

}  // namespace lastbit::sparse
