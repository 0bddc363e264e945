#include "reports/json/json.h"

namespace lastbit {
namespace {

void migrate(Result& result, bool is_change) {
  if (!result.is<std::monostate>()) return;
  if (result.verdict == Verdict::unavailable && result.summary.starts_with("Does not apply"))
    result.details = SparseDetails{.applies = false};
  if (!is_change) return;
  for (const auto& [lead, change] :
       {std::pair{"Changed:", Change::changed}, {"Missing:", Change::missing}, {"New:", Change::added}}) {
    if (result.summary.starts_with(lead)) result.details = ChangeDetails{change};
  }
}

}  // namespace

void migrate_from_first_release(Report& report) {
  const Strings words = split(report.command, ' ');
  if (words.size() >= 2 && !contains(report.command, "; lastbit ")) report.made_by = maker_named(words[1]);
  for (Result& result : report.results) migrate(result, report.made_by == Maker::diff);
  if (!report.changes) return;
  for (Result& change : *report.changes) migrate(change, true);
}

bool is_reworded_since_first_release(const Result& released, const Result& now) {
  if (!released.digest.empty() || now.digest.empty()) return false;
  return (released.behaviour.starts_with("no standard family") &&
          contains(now.behaviour, "with subnormals flushed")) ||
         (released.behaviour.empty() && contains(now.behaviour, "are not cleared"));
}

}  // namespace lastbit
