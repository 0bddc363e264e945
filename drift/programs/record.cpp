#include "drift/programs/commands.h"

#include <fmt/core.h>

#include <algorithm>

#include "drift/programs/injector.h"
#include "drift/recording/coverage.h"
#include "drift/recording/nan_results.h"
#include "listings/listing.h"
#include "support/errors.h"
#include "support/interrupts.h"
#include "support/python.h"

namespace lastbit::drift {
namespace {

void require_replaceable(const Path& file) {
  require_writable(file);
  if (!std::filesystem::exists(file)) return;
  if (!std::filesystem::is_regular_file(file))
    throw InputError("cannot record to '{}': it is not a plain file", file.string());
  if (const MappedFile old(file); !old.bytes().empty() && !old.bytes().starts_with(wire::magic)) {
    throw InputError(
        "cannot record to '{}': it exists and is not a lastbit recording; name another file, or remove it",
        file.string());
  }
}

bool has_results(const Recording& recording) {
  return std::ranges::any_of(recording.events, [&](const Event& event) {
    return std::ranges::any_of(recording.slots_of(event),
                               [&](const Slot& slot) { return recording.is_result(event, slot); });
  });
}

// Whether `diff` could tell from it what the host received.
void judge_coverage(const Recording& recording, Result& result) {
  const Strings spots = blind_spots_of(recording, Hides::results);
  if (!spots.empty()) {
    result.verdict = Verdict::inconclusive;
    result.summary +=
        fmt::format(" Results may reach the host unseen: the recorder does not see {}.", join(spots, "; "));
    result.edit<DriftDetails>().blind_spots = spots;
  } else if (!has_results(recording)) {
    result.verdict = Verdict::inconclusive;
    result.summary +=
        " The host is not seen to receive anything, so the recording holds no result to compare.";
  } else if (recording.trouble.empty()) {
    result.digest = digest_of_results(recording);
  }
}

}  // namespace

void record(const Command& command, bool is_of_caller, const Path& file, const RecordedRange& range,
            Report& report) {
  if (!is_of_caller) require_runnable(command);
  require_replaceable(file);
  const InterruptScope interrupts;
  const Injector injector;
  if (is_of_caller) {
    injector.record(file, command.words, {.is_light = true, .range = range}, [](const Strings& environment) {
      return ask_python(joined({"record"}, environment)).at(0);
    });
  } else {
    injector.record(file, command, range);
  }
  const Recording recording = read_recording(file);
  for (const std::string& device : recording.devices)
    report.environment.targets.push_back({.name = "cuda", .device = device});
  const auto count = [&](Action action) {
    return std::ranges::count(recording.events, action, &Event::action);
  };
  Result result{.id = "record",
                .subject = recording.command,
                .target = "cuda",
                .evidence = Evidence::measured,
                .verdict = Verdict::pass};
  result.checked = recording.launches;
  result.summary =
      fmt::format("'{}' holds {} of {}, {} to the device and {} to the host.", file.string(),
                  plural(recording.launches, "launch"), plural(recording.kernels.size(), "kernel"),
                  plural(count(Action::to_device), "copy"), count(Action::to_host));
  if (!recording.range.empty()) result.summary += fmt::format(" It covers only {}.", recording.range);
  if (recording.events.empty() && recording.unfinished_kernel == none) {
    result.verdict = injector.problem().empty() ? Verdict::inconclusive : Verdict::unavailable;
    result.summary = fmt::format("Nothing was recorded. The program {}.", why_empty(recording, injector));
  } else {
    judge_coverage(recording, result);
    warn_of_nans(recording, report.warnings);
    report.warnings.push_back(unseen_text(recording.blind_spots));
  }
  if (!recording.trouble.empty()) {
    result.verdict = Verdict::inconclusive;
    const std::string stuck =
        recording.unfinished_kernel == none
            ? ""
            : fmt::format(" A launch of {} never ended.",
                          bare_name(recording.kernels[recording.unfinished_kernel].symbol));
    result.summary = fmt::format("{}.{} {}", capitalised(recording.trouble), stuck, result.summary);
  }
  report.results.push_back(result);
}

}  // namespace lastbit::drift
