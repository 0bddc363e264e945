#include "drift/bisect/bisect.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "drift/bisect/commit_causes.h"
#include "drift/programs/repeat.h"
#include "support/interrupts.h"

namespace lastbit::drift {
namespace {

// A few runs show only part of the noise.
constexpr std::uint64_t noise_margin = 8;

class Bisection {
 public:
  Bisection(const BisectRequest& request, Report& report)
      : request_(request),
        report_(report),
        builder_(request),
        clone_(builder_.clone),
        good_(clone_.resolve(request.good)),
        bad_(clone_.resolve(request.bad)) {
    if (good_ == bad_)
      throw InputError(fmt::format("'{}' and '{}' are the same commit", request.good, request.bad));
    if (is_ancestor(bad_, good_))
      throw InputError(
          fmt::format("'{}' comes before '{}'; name the earlier commit first", request.bad, request.good));
  }

  std::vector<Result> run() {
    if (const std::optional<Result> early = check_ends()) return {*early};
    const Strings candidates = search();
    const std::string& first_bad = candidates.front();
    if (is_ancestor(first_bad, good_)) {
      return {
          {.summary = fmt::format(
               "The output differs already at {}, where the two histories part; bisect from there to '{}'.",
               clone_.describe(first_bad), request_.good)}};
    }
    const std::string before = last_good_before(candidates);
    request_.progress("explaining", 1);
    std::vector<Result> results = causes_between(builder_, before, first_bad, in_numbers_, report_);
    const std::string where =
        candidates.size() == 1
            ? fmt::format("The output first changes at commit {}.", clone_.describe(first_bad))
            : fmt::format("The output changes after {}, and by {}; the {} between them could not be tested.",
                          clone_.describe(before), clone_.describe(first_bad),
                          plural(candidates.size() - 1, "commit"));
    for (Result& result : results) {
      if (candidates.size() == 1) result.edit<DriftDetails>().commit = first_bad;
      result.summary = where + " " + result.summary;
    }
    results.front().edit<DriftDetails>().skipped = skipped_;
    if (differs(outcomes_.at(first_bad), outcomes_.at(bad_))) {
      report_.warnings.push_back(
          fmt::format("The output changes again later; bisect from {} to '{}' to find where.",
                      first_bad.substr(0, 10), request_.bad));
    }
    return results;
  }

 private:
  [[nodiscard]] bool is_ancestor(const std::string& one, const std::string& other) const {
    return clone_.try_git({"merge-base", "--is-ancestor", one, other}).succeeded();
  }

  // Where the ends differ in their numbers, a commit that only adds or rewords a line is not the one.
  [[nodiscard]] bool differs(const Outcome& one, const Outcome& other) const {
    const Change change = change_between(one, other, builder_.program);
    return in_numbers_ ? change.is_in_numbers() : static_cast<bool>(change);
  }

  // A result if there is nothing to search for.
  std::optional<Result> check_ends() {
    std::vector<Repetition> ends;
    for (const auto& [commit, name] : {std::pair{good_, request_.good}, {bad_, request_.bad}}) {
      request_.progress("checking " + name, 0);
      std::string trouble = builder_.build(commit);
      if (trouble.empty()) ends.push_back(repeat_plainly(builder_.program, request_.runs));
      if (trouble.empty() && !ends.back().trouble.empty())
        trouble = "builds, but the program " + ends.back().trouble;
      if (!trouble.empty())
        return Result{.summary = fmt::format("In a clean clone, which has only committed files, '{}' {}",
                                             name, trouble)};
      outcomes_[commit] = ends.back().first;
    }
    const Change drift = change_between(ends[0].first, ends[1].first, builder_.program);
    if (ends[0].change || ends[1].change) return noise_result(ends[0], ends[1], drift);
    if (!drift.has_content)
      return Result{.summary =
                        "The program prints nothing, so there is nothing to compare; print its results, or "
                        "name a file with --output."};
    in_numbers_ = drift.is_in_numbers();
    if (drift) return std::nullopt;
    if (contains(request_.build + " " + request_.run, clone_.original().string())) {
      return Result{
          .summary = fmt::format(
              "Both ends give the same output, but a command names {}, which is your checkout and not the "
              "commit under test; use relative paths.",
              clone_.original().string())};
    }
    return Result{.verdict = Verdict::pass,
                  .summary = fmt::format("'{}' and '{}' give the same output, in {} runs of each.",
                                         request_.good, request_.bad, request_.runs)};
  }

  [[nodiscard]] Result noise_result(const Repetition& good, const Repetition& bad,
                                    const Change& drift) const {
    const Repetition& noisy = good.change ? good : bad;
    const std::uint64_t noise = std::max(good.max_steps, bad.max_steps);
    std::string sizes = "What varies is not a floating-point number; --ignore drops lines such as timings.";
    if (noise > 0) {
      sizes = fmt::format("The ends are at most {} apart, and runs of one commit {}, so {}",
                          plural(drift.max_steps(), "step"), with_commas(noise),
                          drift.max_steps() / noise_margin <= noise ? "the drift may be only noise."
                                                                    : "there is drift beyond the noise.");
    }
    if (!good.change)
      sizes += fmt::format(" '{}' is repeatable, so the variation began between the two.", request_.good);
    return {.summary = fmt::format("'{}' is not repeatable: {} runs give {} outputs, so bits cannot be "
                                   "bisected. {} 'lastbit repeat' finds what varies; {}.",
                                   good.change ? request_.good : request_.bad, noisy.runs, noisy.distinct,
                                   sizes, noisy.change.witness().text),
            .witnesses = {noisy.change.witness()},
            .runs = noisy.runs,
            .distinct = noisy.distinct};
  }

  // The commits that may be the first to differ. The first of them is known to; the rest were skipped.
  Strings search() {
    clone_.check_out(bad_);
    clone_.git({"bisect", "start", "--no-checkout", bad_, good_});
    std::string known_bad = bad_;
    Strings goods{good_};
    for (std::optional<double> steps;;) {
      Strings left = lines_of(clone_.git(joined({"rev-list", "--topo-order", known_bad, "--not"}, goods)));
      if (left.empty()) return {known_bad};
      if (std::ranges::all_of(left, [&](const std::string& commit) { return outcomes_.contains(commit); }))
        return left;
      const std::string commit = clone_.git({"rev-parse", "BISECT_HEAD"});
      if (outcomes_.contains(commit)) throw InputError("git bisect cannot go on from " + commit);
      const double steps_left = std::log2(static_cast<double>(left.size()));
      steps = steps.value_or(steps_left);
      request_.progress("testing " + commit.substr(0, 10), 1 - (steps_left / *steps));
      const Outcome& outcome = outcomes_[commit] = builder_.outcome(commit);
      std::string mark = "skip";
      if (!outcome.trouble.empty()) {
        skipped_.push_back(commit);
        report_.warnings.push_back(
            fmt::format("Skipped {}, which {}.", clone_.describe(commit),
                        outcome.trouble.substr(0, outcome.trouble.find_first_of(":;"))));
      } else if (differs(outcomes_.at(good_), outcome)) {
        mark = "bad";
        known_bad = commit;
      } else {
        mark = "good";
        goods.push_back(commit);
      }
      // It reports failure where only skipped commits are left.
      static_cast<void>(clone_.try_git({"bisect", mark, commit}));
    }
  }

  [[nodiscard]] std::string last_good_before(const Strings& candidates) const {
    for (const std::string& parent : lines_of(clone_.git(joined({"rev-parse"}, parents_of(candidates))))) {
      if (outcomes_.contains(parent) && !contains(candidates, parent) && !contains(skipped_, parent))
        return parent;
    }
    return good_;
  }

  static Strings parents_of(Strings commits) {
    for (std::string& commit : commits) commit += "^@";
    return commits;
  }

  const BisectRequest& request_;
  Report& report_;
  Builder builder_;
  const Clone& clone_;
  std::string good_;
  std::string bad_;
  std::map<std::string, Outcome> outcomes_;
  Strings skipped_;
  bool in_numbers_ = false;
};

}  // namespace

void bisect(const BisectRequest& request, Report& report) {
  if (!request.flags.empty() && !contains(request.build, "{flags}"))
    throw InputError("with --flags, --build must hold {flags}");
  const InterruptScope interrupts;
  report.results = Bisection(request, report).run();
  for (Result& result : report.results) {
    result.id = "bisect";
    result.subject = request.run;
    result.evidence = Evidence::measured;
  }
}

}  // namespace lastbit::drift
