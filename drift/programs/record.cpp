#include "drift/programs/record.h"

#include <fmt/core.h>

#include <algorithm>

#include "drift/programs/injector.h"
#include "drift/recording/diagnosis.h"
#include "support/errors.h"
#include "support/interrupts.h"

namespace lastbit::drift {

void record(const Command& command, const Path& file, Report& report) {
  require_runnable(command);
  require_writable(file);
  if (std::filesystem::exists(file) && !std::filesystem::is_regular_file(file))
    throw InputError(fmt::format("cannot record to '{}': it is not a plain file", file.string()));
  const InterruptScope interrupts;
  const Injector injector;
  injector.record(file, command.words, {}, [&](const Strings& environment) {
    Command own = command;
    append(own.environment, environment);
    return trouble_of(run(own), own);
  });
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
  if (recording.events.empty() && recording.unfinished_kernel == none) {
    result.verdict = injector.problem().empty() ? Verdict::inconclusive : Verdict::unavailable;
    result.summary = fmt::format("Nothing was recorded. The program {}.", why_empty(recording, injector));
  } else {
    report.warnings.push_back(blind_spots_text(recording.blind_spots));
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
