#include "drift/programs/remedies_tried.h"

#include <fmt/core.h>

#include "causes/remedies.h"
#include "drift/recording/diagnosis.h"

namespace lastbit::drift {
namespace {

// The framework's setting that may end this failure.
std::optional<ProgramSetting> framework_setting_for(const Result& result, const Recording& recording) {
  const auto kernel = std::ranges::find_if(recording.kernels, [&](const RecordedKernel& own) {
    return readable_name(own.symbol) == result.kernel;
  });
  const auto is_order = [](const Cause& cause) {
    return cause.kind == CauseKind::atomic_order || cause.kind == CauseKind::block_order ||
           cause.kind == CauseKind::unknown;
  };
  if (kernel == recording.kernels.end()) return std::nullopt;
  const Toolchain toolchain = toolchain_of_kernel(kernel->symbol, result.location);
  if (toolchain == Toolchain::pytorch) return ProgramSetting::pytorch;
  if (toolchain == Toolchain::triton || toolchain == Toolchain::nvidia ||
      !std::ranges::all_of(result.causes, is_order))
    return std::nullopt;
  // A library's kernel, which a framework may have chosen.
  if (std::ranges::count(recording.allocations, Memory::tensor, &Allocation::memory) != 0)
    return ProgramSetting::pytorch;
  const bool has_xla = std::ranges::any_of(recording.kernels, [](const RecordedKernel& own) {
    return toolchain_of_kernel(own.symbol, "") == Toolchain::xla;
  });
  return has_xla ? std::optional(ProgramSetting::xla) : std::nullopt;
}

bool has_streams(const Recording& recording) {
  return std::ranges::any_of(
      recording.events, [&](const Event& event) { return event.stream != recording.events.front().stream; });
}

// PyTorch names an operation that has no deterministic algorithm in its last line.
std::string tried_remedy(ProgramSetting setting, const SettingsOutcome& outcome, unsigned runs,
                         const Cause& cause) {
  const Setting& own = setting_of(setting);
  if (outcome.needed.contains(setting))
    return fmt::format("{}. lastbit tried that, and {} agreed", own.remedy, plural(runs, "run"));
  if (!outcome.still_varies && outcome.trouble.empty()) return cause.remedy;
  const std::string what = outcome.still_varies
                               ? "it still varies"
                               : "the program fails: " + lines_of(outcome.trouble).back().substr(0, 200);
  return fmt::format("use another operation in place of this kernel's. lastbit tried {}, and {}", own.name,
                     what);
}

}  // namespace

void try_remedies(SettingsTrial trial, const Recording& recording, std::vector<Result>& failures) {
  std::vector<ProgramSetting> settings;
  for (const Result& result : failures) {
    const std::optional<ProgramSetting> setting = framework_setting_for(result, recording);
    if (setting) append_once(settings, *setting);
    // No setting could make the runs agree.
    if (!setting && has_confirmed_cause(result)) return;
  }
  trial.varies_surely = std::ranges::any_of(failures, has_confirmed_cause);
  if (!std::ranges::all_of(failures, has_confirmed_cause))
    append(settings, host_settings_for(trial.program.command));
  if (trial.injector == nullptr && has_streams(recording))
    settings.push_back(ProgramSetting::streams_in_turn);
  const SettingsOutcome outcome = try_settings(trial, settings);
  for (Result& result : failures) {
    const std::optional<ProgramSetting> setting = framework_setting_for(result, recording);
    if (!setting) continue;
    for (Cause& cause : result.causes) {
      if (is_confirmed(cause) || outcome.needed.contains(*setting))
        cause.remedy = tried_remedy(*setting, outcome, trial.runs, cause);
    }
  }

  const auto first = std::ranges::find_if_not(failures, has_confirmed_cause);
  if (first == failures.end()) return;
  std::vector<Cause> causes;
  for (auto [setting, cause] : outcome.needed) {
    if (!first->witnesses.empty()) cause.witness = first->witnesses.front();
    if (setting >= ProgramSetting::streams_in_turn) causes.push_back(cause);
  }
  if (causes.empty()) return;
  first->causes = causes;
  first->kernel.clear();
  first->location = causes.front().location;
  first->summary = outcome.needed.contains(ProgramSetting::streams_in_turn)
                       ? "No one kernel is the cause."
                       : "The cause is on the host, not in a kernel.";
  first->edit<DriftDetails>().blind_spots.clear();
  std::erase_if(failures, std::not_fn(has_confirmed_cause));
}

}  // namespace lastbit::drift
