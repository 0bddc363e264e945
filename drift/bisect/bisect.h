// `lastbit bisect`: the commit that gave the output its new numbers, and then the kernel, the line and the
// cause.
#pragma once

#include "drift/bisect/clone.h"
#include "drift/programs/program.h"
#include "targets/target.h"

namespace lastbit::drift {

// Builds a commit in the scratch clone, with line tables whatever the user's command says.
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
  OnProgress progress;
};

class Builder {
 public:
  explicit Builder(const BisectRequest& given);

  // What went wrong, as "does not build: ..."; empty if nothing did.
  [[nodiscard]] std::string build(const std::string& commit, const Strings& more_flags = {}) const;
  // Builds and runs it. The trouble is either's.
  [[nodiscard]] RunOutcome outcome(const std::string& commit, const Strings& more_flags = {}) const;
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

// Throws InputError if the ends are not two commits in order.
void bisect(const BisectRequest& request, Report& report);

// Why two commits give different output: the kernel or function, the line, and the cause.
// Never empty. The first result is the best explanation. Adds warnings and targets to the report.
std::vector<Result> causes_between(const Builder& builder, const std::string& before,
                                   const std::string& after, bool is_in_numbers, Report& report);

}  // namespace lastbit::drift
