// The options that `sweep` and `check` share, and the run that they ask for.
#pragma once

#include "cli/session.h"
#include "probes/reproducer/reproducers.h"

namespace lastbit::cli {

// The option --reproducer.
struct ReproducerFolder {
  std::string folder;

  Argument argument();
  // Call it before the work, and `write` after. Both do nothing without the option.
  void prepare() const;
  void write(const std::vector<TargetChoice>& targets, const Subjects& subjects, Report& report) const;
};

struct SweepArguments {
  UlpBound bound;
  std::string shard;
  std::string resume;
  ReproducerFolder reproducers;

  void add_to(std::vector<Argument>& arguments);
  // Runs the sweep and finishes the session. `what` names the selections, and `flags` follow the session's.
  void run(Session& session, const std::string& what, const std::vector<Selection>& selections,
           const std::vector<Formula>& formulas, const Strings& flags) const;
};

}  // namespace lastbit::cli
