// What every command shares: checked options on the way in, and the report and exit status on the way out.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/exit_status.h"
#include "cli/progress.h"
#include "cli/values.h"
#include "probes/engine/sweep.h"
#include "reports/model/result.h"
#include "reports/text/layout.h"
#include "targets/jobs.h"

namespace lastbit::cli {

class Session {
 public:
  using Renderer = std::function<std::string(const Report&, const TextStyle&)>;

  // Throws InputError before any work is done, if an option is bad or an output cannot be written.
  Session(const Command& command, const SharedOptions& options, const Strings& words);

  // One for each target and compiler.
  [[nodiscard]] const std::vector<TargetChoice>& targets() const { return targets_; }
  [[nodiscard]] const SweepOptions& sweep_options() const { return sweep_options_; }
  [[nodiscard]] Seconds timeout_or(Seconds usual) const;
  Report& report() { return report_; }
  // Takes a stored report for its own, with its command and its time.
  void adopt(Report report);
  [[nodiscard]] bool has_baseline() const { return baseline_.has_value(); }
  [[nodiscard]] bool prints_json() const { return options_.json == "-"; }

  // Writes the report wherever it was asked for, and settles the exit status. A result that could not be run
  // is incidental if `matters` is given and says no.
  void finish(const Renderer& render, const std::function<bool(const Result&)>& matters = {});

  // A failure outranks any other status, and that outranks success.
  void note_status(ExitStatus status);
  [[nodiscard]] ExitStatus status() const { return status_; }

 private:
  SharedOptions options_;
  std::vector<TargetChoice> targets_;
  SweepOptions sweep_options_;
  Report report_;
  std::optional<Report> baseline_;
  ProgressBar progress_;
  ExitStatus status_ = ExitStatus::success;
  bool is_adopted_ = false;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

// For a command that chose its own subjects: what a model cannot run was not asked for by name.
inline bool unless_beyond_model(const Result& result) { return result.evidence != Evidence::modelled; }

}  // namespace lastbit::cli
