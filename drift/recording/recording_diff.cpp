// `lastbit diff` of two recordings.
#include <fmt/core.h>

#include <algorithm>

#include "drift/data/digest.h"
#include "drift/recording/diagnosis.h"

namespace lastbit::drift {
namespace {

void warn_of_gaps(const Recording& recording, const std::vector<Index>& extra, Strings& warnings) {
  if (!recording.trouble.empty())
    warnings.push_back(fmt::format("In '{}', {}.", recording.name, recording.trouble));
  if (extra.empty()) return;
  const auto launches =
      std::ranges::count_if(extra, [&](Index e) { return recording.events[e].kernel != none; });
  Strings counts;
  if (launches > 0) counts.push_back(plural(launches, "launch"));
  if (launches < std::ssize(extra))
    counts.push_back(plural(extra.size() - launches, "copy") +
                     (extra.size() - launches == 1 ? " or memset" : " or memsets"));
  warnings.push_back(fmt::format("'{}' has {} that the other lacks; the first is {}.", recording.name,
                                 join(counts, " and "),
                                 event_name(recording, recording.events[extra.front()])));
}

Result agreement(const Recording& a, const Recording& b, const Divergence& divergence) {
  Result result{.id = "diff",
                .target = "cuda",
                .evidence = Evidence::measured,
                .checked = divergence.paired_launches,
                .mismatches = 0};
  if (const Doubts doubts = doubts_about(a, b, divergence); !doubts.text.empty()) {
    result.summary = fmt::format("In {}, no difference is seen to reach the host, but {}.",
                                 plural(divergence.paired_launches, "paired launch"), doubts.text);
    result.edit<DriftDetails>().blind_spots = doubts.blind_spots;
    return result;
  }
  result.verdict = Verdict::pass;
  result.summary =
      fmt::format("The CPU reads the same bits from the GPU in both recordings: {} and {} were compared.",
                  plural(divergence.paired_launches, "launch"), plural(divergence.paired_results, "result"));
  if (!a.range.empty()) result.summary += fmt::format(" That covers only {}.", a.range);
  return result;
}

}  // namespace

void diff_recordings(const Recording& a, const Recording& b, Report& report) {
  const Divergence divergence = find_divergence(a, b);
  report.results = diagnose(a, b, divergence);
  if (report.results.empty() || report.results.front().verdict != Verdict::fail)
    report.results.insert(report.results.begin(), agreement(a, b, divergence));
  if (divergence.paired_launches == 0 && a.launches > 0 && b.launches > 0)
    report.warnings.emplace_back("The recordings have no launch in common. Are they of the same program?");
  warn_of_gaps(a, divergence.only_in_a, report.warnings);
  warn_of_gaps(b, divergence.only_in_b, report.warnings);
  if (a.devices != b.devices && !a.devices.empty() && !b.devices.empty())
    report.warnings.push_back(fmt::format("The first ran on {}, and the second on {}.", join(a.devices, ", "),
                                          join(b.devices, ", ")));
  report.warnings.push_back(unseen_text(blind_spots_of(a, b, Hides::code)));
  const std::string digest = digest_of({digest_of_results(a), digest_of_results(b)});
  for (Result& result : report.results) {
    if (result.verdict == Verdict::pass || result.verdict == Verdict::fail) result.digest = digest;
  }
}

}  // namespace lastbit::drift
