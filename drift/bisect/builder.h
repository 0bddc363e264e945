// Builds a commit in the scratch clone, with line tables whatever the user's command says.
#pragma once

#include "drift/bisect/clone.h"
#include "drift/programs/program.h"
#include "targets/target.h"

namespace lastbit::drift {

struct BisectRequest {
  std::string good;
  std::string bad;
  std::string build;  // Shell commands.
  std::string run;
  Strings flags;  // For {flags}.
  Strings outputs;
  DataOptions data;
  unsigned runs = 3;  // Of each end.
  Seconds limit{600};
  TargetChoice target;
  Progress progress;
};

class Builder {
 public:
  explicit Builder(const BisectRequest& given);

  // What went wrong, as "does not build: ..."; empty if nothing did.
  [[nodiscard]] std::string build(const std::string& commit, const Strings& more_flags = {}) const;
  // Builds and runs it. The trouble is either's.
  [[nodiscard]] Outcome outcome(const std::string& commit, const Strings& more_flags = {}) const;
  // Copies the programs and libraries that the last build made, and returns their paths from the root.
  [[nodiscard]] Strings keep_products(const Path& folder) const;

  // Whether the last build has other machine code than those copies.
  [[nodiscard]] bool code_differs_from(const Path& folder, const Strings& products) const;

  const BisectRequest& request;
  Clone clone;
  Program program;

 private:
  ScratchFolder wrappers_;
  ScratchFolder temporary_;  // A compiler that is killed leaves its files there.
};

}  // namespace lastbit::drift
