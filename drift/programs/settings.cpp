#include "drift/programs/settings.h"

#include <thread>
#include "causes/remedies.h"
#include "drift/programs/repetition.h"
#include "drift/recording/divergence.h"
#include "support/errors.h"

namespace lastbit::drift {
namespace {

struct SettingRow {
  Setting setting;
  std::string variable;   // For the environment, as NAME=VALUE.
  std::string in_python;  // The word for it in sitecustomize.py.
};

// In the order of ProgramSetting.
const std::array<SettingRow, 6>& setting_rows() {
  static const std::array<SettingRow, 6> rows{{
      {{"PyTorch's deterministic algorithms", CauseKind::atomic_order, "",
        remedy_for(CauseKind::atomic_order, Toolchain::pytorch)},
       "CUBLAS_WORKSPACE_CONFIG=:4096:8",
       "torch"},
      {{"XLA's deterministic operations", CauseKind::atomic_order, "",
        remedy_for(CauseKind::atomic_order, Toolchain::xla)},
       fmt::format("XLA_FLAGS={} --xla_gpu_deterministic_ops=true", environment_variable("XLA_FLAGS"))},
      {{"CUDA_LAUNCH_BLOCKING=1", CauseKind::data_race,
        "work on the GPU overlaps other work that uses its memory, on another stream or on the host",
        "make the later work wait for the earlier, with an event or by synchronising its stream"},
       "CUDA_LAUNCH_BLOCKING=1"},
      {{"PYTHONHASHSEED=0", CauseKind::changed_input,
        "Python hashes strings differently in each process, and the results depend on that, as they do on "
        "the order of a set of strings",
        "sort each set before you loop over it, or set PYTHONHASHSEED=0"},
       "PYTHONHASHSEED=0"},
      {{"fixed seeds", CauseKind::changed_input, "a random number generator is not seeded",
        "seed every generator with a constant: random.seed(0), numpy.random.seed(0), "
        "numpy.random.default_rng(0) or torch.manual_seed(0)"},
       "",
       "seeds"},
      {{"a clock that reads the same in every run", CauseKind::changed_input,
        "the program reads the clock, and its results depend on that",
        "if the time seeds a generator, use a constant. If it is only printed, hide it with --mask or "
        "--ignore",
        true},
       "",
       "clock"},
  }};
  return rows;
}

const SettingRow& row_named(const std::string& name) {
  return *std::ranges::find_if(setting_rows(),
                               [&](const SettingRow& row) { return row.setting.name == name; });
}

bool is_script_with_python(const Path& file) {
  constexpr std::size_t largest_script = 1U << 16U;
  try {
    return std::filesystem::is_regular_file(file) && contains(read_file(file, largest_script), "python");
  } catch (const std::runtime_error&) {
    return false;
  }
}

// Whole runs of the program, whose one position is all its results.
class RunsUnderSettings final : public Experiment {
 public:
  RunsUnderSettings(const SettingsTrial& trial, const std::vector<ProgramSetting>& settings)
      : trial_(trial), settings_(settings), program_(trial.program) {
    program_.command.limit =
        std::min(program_.command.limit,
                 (trial.injector == nullptr ? Seconds(20) : Seconds(120)) + (10 * trial.duration));
    write_file(log(), "");
  }

  [[nodiscard]] Interventions interventions() const override {
    Interventions can{.varies_surely = trial_.varies_surely};
    for (const ProgramSetting setting : settings_) can.settings.push_back(setting_of(setting));
    return can;
  }

  // It stops at the first run that differs.
  Observation observe(const Conditions& conditions, unsigned runs) override {
    Recorded first = run_under(conditions.settings);
    if (has_read_clock() && !contains(conditions.settings, setting_of(ProgramSetting::clock).name)) {
      std::this_thread::sleep_until(start_of_next_second());
      agreed_.reset();
    }
    // Without a setting that does not matter, a run is like those that agreed before, and they count.
    const unsigned earlier = agreed_ && !differ(*agreed_, first) ? 1 : 0;
    for (unsigned done = 2 + earlier; done <= runs; ++done) {
      if (differ(first, run_under(conditions.settings))) return {done, 2};
    }
    agreed_ = std::move(first);
    return {runs, 1};
  }

  [[nodiscard]] Positions compare(const Observation& one, const Observation& /*other*/) const override {
    return Positions(one.varies() ? 1 : 0);
  }

  std::optional<Strings> places(CauseKind /*kind*/, const Conditions& conditions) override {
    if (conditions.settings.size() != 1) return std::nullopt;
    const std::string word = row_named(conditions.settings.front()).in_python + " ";
    Strings lines;
    for (const std::string& line : lines_of(read_file(log()))) {
      if (line.starts_with(word) && lines.size() < 4) append_once(lines, line.substr(word.size()));
    }
    return lines;
  }

  [[nodiscard]] bool has_read_clock() const { return contains("\n" + read_file(log()), "\nclock "); }

  std::string trouble;

 private:
  [[nodiscard]] Path log() const { return scratch_.path() / "log"; }

  Recorded run_under(const Strings& names) {
    Program program = program_;
    Strings& environment = program.command.environment;
    Strings in_python;
    for (const std::string& name : names) {
      const SettingRow& row = row_named(name);
      if (!row.variable.empty()) environment.push_back(row.variable);
      if (!row.in_python.empty()) in_python.push_back(row.in_python);
    }
    if (!in_python.empty()) {
      Strings path{injected_sources() / "drift/programs", environment_variable("PYTHONPATH")};
      std::erase(path, "");
      append(environment,
             {"PYTHONPATH=" + join(path, ":"), "PYTHONDONTWRITEBYTECODE=1",
              "LASTBIT_SETTINGS=" + join(in_python, " "), "LASTBIT_SETTINGS_LOG=" + log().string(),
              fmt::format("LASTBIT_SETTINGS_TIME={}", start_)});
    }
    Recorded run =
        trial_.injector != nullptr ? trial_.injector->record(program) : Recorded{run_program(program)};
    if (run.outcome.trouble.empty()) return run;
    trouble = run.outcome.trouble;
    throw Undecided(trouble);
  }

  [[nodiscard]] bool differ(const Recorded& one, const Recorded& other) const {
    if (trial_.injector == nullptr)
      return static_cast<bool>(change_between(one.outcome, other.outcome, program_));
    const Divergence divergence = find_divergence(one.recording, other.recording);
    if (divergence.paired_results == 0) throw Undecided("the host receives nothing to compare");
    return divergence.differing_results > 0;
  }

  const SettingsTrial& trial_;
  const std::vector<ProgramSetting>& settings_;
  Program program_;
  ScratchFolder scratch_;
  std::optional<Recorded> agreed_;
  std::time_t start_ = std::time(nullptr);
};

}  // namespace

const Setting& setting_of(ProgramSetting setting) {
  return setting_rows().at(static_cast<unsigned>(setting)).setting;
}

std::vector<ProgramSetting> host_settings_for(const Command& command) {
  const bool is_python = is_script_with_python(find_program(command.words.front()).value_or("")) ||
                         std::ranges::any_of(command.words, [&](const std::string& word) {
                           return contains(word, "python") || word.ends_with(".py") ||
                                  (word.ends_with(".sh") && is_script_with_python(command.folder / word));
                         });
  if (!is_python) return {};
  return {ProgramSetting::clock, ProgramSetting::seeds, ProgramSetting::hash_seed};
}

SettingsOutcome try_settings(const SettingsTrial& trial, const std::vector<ProgramSetting>& settings) {
  if (settings.empty()) return {};
  RunsUnderSettings runs(trial, settings);
  const Trace trace = find_causes(runs, {trial.runs, 2});
  // A program that waits for a deadline may never reach it.
  if (std::vector<ProgramSetting> fewer = settings; !runs.trouble.empty() && trace.findings.empty() &&
                                                    runs.has_read_clock() &&
                                                    std::erase(fewer, ProgramSetting::clock) != 0)
    return try_settings(trial, fewer);
  SettingsOutcome outcome{.still_varies = !trace.ruled_out.empty(), .trouble = runs.trouble};
  for (const Finding& finding : trace.findings) {
    const auto* tried = std::get_if<proof::Intervention>(&finding.cause.proof);
    for (const ProgramSetting setting : settings) {
      if (tried != nullptr && tried->change == setting_of(setting).name)
        outcome.needed[setting] = finding.cause;
    }
  }
  return outcome;
}

}  // namespace lastbit::drift
