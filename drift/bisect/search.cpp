#include "drift/bisect/search.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/errors.h"

namespace lastbit::drift {
namespace {

// Of the commits after a change, how many are tested to see that it lasts.
constexpr std::size_t most_later_tests = 12;
constexpr std::size_t most_paths = 200;

Strings evenly_chosen(const Strings& all, std::size_t most) {
  if (all.size() <= most) return all;
  Strings chosen;
  for (std::size_t i = 0; i < most; ++i) chosen.push_back(all[((2 * i) + 1) * all.size() / (2 * most)]);
  return chosen;
}

}  // namespace

CommitSearch::CommitSearch(Builder& builder, std::string good, Report& report)
    : builder_(builder), clone_(builder.clone), good_(std::move(good)), report_(report) {}

void CommitSearch::know(const std::string& commit, const RunOutcome& steady) {
  outcomes_[commit] = steady;
  repeated_.insert(commit);
}

void CommitSearch::skip(const std::string& commit, const std::string& why) {
  skipped_.push_back(commit);
  report_.warnings.push_back(fmt::format("Skipped {}, which {}.", clone_.describe(commit), why));
}

CommitSearch::State CommitSearch::state_of(const std::string& commit, const NewResults& wanted) {
  if (!outcomes_.contains(commit)) {
    const std::string& trouble = (outcomes_[commit] = builder_.outcome(commit)).trouble;
    if (!trouble.empty()) skip(commit, trouble.substr(0, trouble.find_first_of(":;")));
  }
  if (contains(skipped_, commit)) return State::untestable;
  return wanted.are_all_in(outcomes_.at(commit)) ? State::has : State::lacks;
}

Boundary CommitSearch::bisect_between(const std::string& good, const std::string& bad,
                                      const NewResults& wanted) {
  static_cast<void>(clone_.try_git({"bisect", "reset"}));
  clone_.check_out(bad);
  clone_.git({"bisect", "start", "--no-checkout", bad, good});
  std::string known_bad = bad;
  Strings goods{good};
  std::set<std::string> marked{bad};
  for (std::optional<double> steps;;) {
    const Strings left =
        lines_of(clone_.git(joined({"rev-list", "--topo-order", known_bad, "--not"}, goods)));
    if (left.empty()) return {good, {known_bad}};
    if (std::ranges::all_of(left, [&](const std::string& commit) { return marked.contains(commit); }))
      return {commit_before(left, good, wanted), left};
    const std::string commit = clone_.git({"rev-parse", "BISECT_HEAD"});
    if (!marked.insert(commit).second) throw InputError("git bisect cannot go on from " + commit);
    const double steps_left = std::log2(static_cast<double>(left.size()));
    steps = steps.value_or(steps_left);
    builder_.request.progress("testing " + commit.substr(0, 10), 1 - (steps_left / *steps));
    const State state = state_of(commit, wanted);
    if (state == State::has) known_bad = commit;
    if (state == State::lacks) goods.push_back(commit);
    static constexpr std::array marks{"good", "bad", "skip"};
    // git exits with an error when only skipped commits are left, which is no trouble here.
    static_cast<void>(clone_.try_git({"bisect", marks.at(static_cast<unsigned>(state)), commit}));
  }
}

std::string CommitSearch::commit_before(const Strings& candidates, const std::string& good,
                                        const NewResults& wanted) {
  Strings arguments{"rev-parse"};
  for (const std::string& commit : candidates) arguments.push_back(commit + "^@");
  for (const std::string& parent : lines_of(clone_.git(arguments))) {
    if (!contains(candidates, parent) && state_of(parent, wanted) == State::lacks) return parent;
  }
  return good;
}

bool CommitSearch::is_trustworthy(const std::string& commit, const std::string& bad,
                                  const NewResults& wanted) {
  const RunOutcome& first = outcomes_.at(commit);
  Program& program = builder_.program;
  const bool has_them = wanted.are_all_in(first);
  if (!has_them && wanted.are_values() && commit != good_ &&
      !NewResults(outcomes_.at(good_), first, program).are_values() &&
      !NewResults(first, outcomes_.at(bad), program).are_values() &&
      count_results(first, program) < count_results(outcomes_.at(good_), program)) {
    skip(commit, "prints neither the old numbers nor the new");
    return false;
  }
  if (!repeated_.insert(commit).second) return true;
  builder_.request.progress("repeating " + commit.substr(0, 10), 1);
  const bool is_built = builder_.build(commit).empty();
  bool is_steady = true;
  for (unsigned run = 0; run < 2 * builder_.request.runs; ++run) {
    const RunOutcome again = is_built ? run_program(program) : RunOutcome{"does not build"};
    if (!again.trouble.empty() || wanted.are_all_in(again) != has_them) {
      skip(commit, "is not repeatable");
      return false;
    }
    is_steady = is_steady && !NewResults(first, again, program).are_values();
  }
  // Noise around the old results is no step towards the new.
  if (is_steady || has_them ||
      change_between(outcomes_.at(good_), first, program).max_steps() <
          change_between(first, outcomes_.at(bad), program).max_steps())
    return true;
  skip(commit, "is not repeatable");
  return false;
}

// A revert nearly always touches the same files, so where there are many commits, those are tested.
std::string CommitSearch::relapse_after(const std::string& commit, const std::string& bad,
                                        const NewResults& wanted) {
  const Strings range{"--literal-pathspecs", "rev-list", "--ancestry-path", "--full-history",
                      commit + ".." + bad};
  Strings later = lines_of(clone_.git(range));
  if (later.size() > most_later_tests) {
    Strings paths =
        split(clone_.git({"diff-tree", "-r", "-m", "-z", "--no-commit-id", "--name-only", commit}), '\0');
    std::erase(paths, "");
    if (paths.size() <= most_paths) later = lines_of(clone_.git(joined(joined(range, {"--"}), paths)));
  }
  for (const std::string& other : evenly_chosen(later, most_later_tests)) {
    builder_.request.progress("checking " + other.substr(0, 10), 1);
    if (state_of(other, wanted) == State::lacks && is_trustworthy(other, bad, wanted)) return other;
  }
  return "";
}

// Each round skips a commit or starts from a later one, so it ends.
Boundary CommitSearch::last_change(const NewResults& wanted, const std::string& bad) {
  for (std::string good = good_;;) {
    Boundary found = bisect_between(good, bad, wanted);
    const std::string& after = found.candidates.front();
    if (clone_.is_ancestor(after, good_)) return found;
    if (after != bad && !is_trustworthy(after, bad, wanted)) continue;
    if (found.before != good && !is_trustworthy(found.before, bad, wanted)) continue;
    const std::string relapse = relapse_after(after, bad, wanted);
    if (relapse.empty()) return found;
    good = relapse;
  }
}

}  // namespace lastbit::drift
