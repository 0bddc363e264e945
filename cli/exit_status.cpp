#include "cli/exit_status.h"

#include <algorithm>

namespace lastbit::cli {

ExitStatus status_of(const Report& report) {
  if (report.changes && !report.changes->empty()) return ExitStatus::failed;
  Verdict worst = Verdict::pass;
  for (const Result& result : report.results) {
    if (result.verdict != Verdict::fail && result.incidental.value_or(false)) continue;
    // A baseline accepts the verdicts that it holds, but cannot vouch for what was not run.
    if (!report.changes || result.verdict == Verdict::unavailable) worst = std::max(worst, result.verdict);
  }
  if (worst <= Verdict::allowed) return ExitStatus::success;
  return worst == Verdict::fail ? ExitStatus::failed : ExitStatus::undecided;
}

}  // namespace lastbit::cli
