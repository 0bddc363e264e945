// Finds the commit from which on the output has some results. Each commit is built and run once, unless a
// verdict hangs on its being repeatable.
#pragma once

#include <set>

#include "drift/bisect/bisect.h"
#include "drift/bisect/new_results.h"

namespace lastbit::drift {

struct Boundary {
  std::string before;  // A parent of the candidates that lacks the results.
  Strings candidates;  // The first is known to have them. The others could not be tested.
};

class CommitSearch {
 public:
  // The program is the builder's. Warnings go to the report.
  CommitSearch(Builder& builder, std::string good, Report& report);

  // Of a commit that was tested, or that `know` was told of. The reference stays valid.
  [[nodiscard]] const RunOutcome& outcome(const std::string& commit) const { return outcomes_.at(commit); }
  void know(const std::string& commit, const RunOutcome& steady);

  // The last change that brings the results about, at or before `bad`, which has them.
  Boundary last_change(const NewResults& wanted, const std::string& bad);

  [[nodiscard]] const Strings& skipped() const { return skipped_; }

 private:
  enum class State : std::uint8_t { lacks, has, untestable };

  State state_of(const std::string& commit, const NewResults& wanted);
  Boundary bisect_between(const std::string& good, const std::string& bad, const NewResults& wanted);
  std::string commit_before(const Strings& candidates, const std::string& good, const NewResults& wanted);
  // A later commit that lacks the results again; empty if none is found.
  std::string relapse_after(const std::string& commit, const std::string& bad, const NewResults& wanted);
  // False if it has to be skipped.
  bool is_trustworthy(const std::string& commit, const std::string& bad, const NewResults& wanted);
  void skip(const std::string& commit, const std::string& why);

  Builder& builder_;
  const Clone& clone_;
  std::string good_;
  Report& report_;
  std::map<std::string, RunOutcome> outcomes_;
  std::set<std::string> repeated_;
  Strings skipped_;
};

}  // namespace lastbit::drift
