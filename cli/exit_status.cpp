#include "cli/exit_status.h"

#include <algorithm>

namespace lastbit::cli {

ExitStatus status_of(const Report& report) {
  Verdict worst = Verdict::pass;
  for (const Result& change : report.changes.value_or(std::vector<Result>{}))
    worst = std::max(worst, change.verdict);
  for (const Result& result : report.results) {
    if (result.verdict == Verdict::unavailable && result.incidental.value_or(false)) continue;
    // A baseline accepts the failures that it holds, but cannot vouch for what was not run or decided.
    if (!report.changes || result.verdict != Verdict::fail) worst = std::max(worst, result.verdict);
  }
  if (worst <= Verdict::allowed) return ExitStatus::success;
  return worst == Verdict::fail ? ExitStatus::failed : ExitStatus::undecided;
}

}  // namespace lastbit::cli
