#include <fmt/core.h>

#include <algorithm>

#include "drift/programs/commands.h"
#include "drift/programs/launch_trials.h"
#include "support/interrupts.h"

namespace lastbit::drift {
namespace {

Result absence_of_nans(const Recording& recording, const Injector& injector) {
  Result result{.evidence = Evidence::measured, .checked = recording.launches};
  if (recording.events.empty()) {
    result.verdict = injector.problem().empty() ? Verdict::inconclusive : Verdict::unavailable;
    result.summary = fmt::format("The program {}.", recording.trouble.empty() || !injector.problem().empty()
                                                        ? why_empty(recording, injector)
                                                        : replaced(recording.trouble, "the program ", ""));
    return result;
  }
  std::uint64_t with_floats = 0;
  std::uint64_t with_specials = 0;
  for (const Event& event : recording.events) {
    const auto leaves = [&](auto test) {
      return event.kernel != none && std::ranges::any_of(recording.slots_of(event), [&](const Slot& slot) {
               return slot.is_written() && test(values_after(recording, slot));
             });
    };
    with_floats += leaves([](const std::optional<Values>& values) { return values.has_value(); }) ? 1 : 0;
    with_specials += leaves([](const std::optional<Values>& values) {
      return count_of(values, Special::nan) + count_of(values, Special::infinity) > 0;
    })
                         ? 1
                         : 0;
  }
  result.summary =
      fmt::format("No NaN or infinity that matters is made in {}{}.", plural(recording.launches, "launch"),
                  recording.range.empty() ? "" : ", which cover only " + recording.range);
  if (with_specials > 0)
    result.summary += fmt::format(
        " {} of them wrote some, but those are constants, as in a mask, or are not seen to reach the CPU or "
        "the weights.",
        with_commas(with_specials));
  const Strings spots = blind_spots_of(recording, Hides::results);
  if (!recording.trouble.empty()) {
    result.summary =
        fmt::format("{}. Until then, n{}", capitalised(recording.trouble), result.summary.substr(1));
  } else if (!spots.empty()) {
    result.summary += fmt::format(" But results may reach the CPU unseen: the recorder does not see {}.",
                                  join(spots, "; "));
    result.edit<DriftDetails>().blind_spots = spots;
  } else if (with_floats == 0) {
    result.summary = fmt::format("None of {} is seen to write a floating-point number other than zero.",
                                 plural(recording.launches, "launch"));
  } else {
    result.verdict = Verdict::pass;
    result.mismatches = 0;
  }
  return result;
}

}  // namespace

void find_nan(const Command& command, const RecordedRange& range, bool may_run_again,
              const OnProgress& progress, Report& report) {
  require_runnable(command);
  const InterruptScope interrupts;
  const Injector injector;
  const ScratchFolder scratch;
  const auto start = std::chrono::steady_clock::now();
  try {
    if (injector.problem().empty()) injector.record(scratch.path() / "recording", command, range);
  } catch (const Interrupted&) {
    if (!go_on_after_ctrl_c()) throw;
    may_run_again = false;
  }
  const Recorded first{
      {.duration = std::chrono::steady_clock::now() - start},
      injector.problem().empty() ? read_recording(scratch.path() / "recording", "the run") : Recording{}};
  for (const std::string& device : first.recording.devices)
    report.environment.targets.push_back({.name = "cuda", .device = device});
  Program quiet{command};
  quiet.command.streams = Streams::collected;
  const auto replay = [&](const std::vector<Stop>& stops) {
    progress("running the program again, to replay a launch", 0.5);
    return LaunchTrials(quiet, injector, first, {.is_light = true, .range = range}).replay(stops);
  };
  report.results = nan_results(first.recording, may_run_again ? ReplayStops(replay) : nullptr);
  if (report.results.empty()) {
    report.results = {absence_of_nans(first.recording, injector)};
  } else if (!first.recording.trouble.empty()) {
    report.warnings.push_back(capitalised(first.recording.trouble) + ".");
  }
  for (Result& result : report.results) {
    result.id = "find-nan";
    result.subject = join_words(command.words);
    result.target = "cuda";
  }
}

}  // namespace lastbit::drift
