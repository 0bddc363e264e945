#include "drift/bisect/bisect.h"

#include <fmt/core.h>

#include <algorithm>

#include "drift/bisect/search.h"
#include "drift/bisect/steady_numbers.h"
#include "drift/data/digest.h"
#include "drift/programs/repetition.h"
#include "support/interrupts.h"

namespace lastbit::drift {
namespace {

// A few runs show only part of the noise.
constexpr std::uint64_t noise_margin = 8;
// How many changes are followed back from the bad end. Each takes a search.
constexpr unsigned most_changes = 5;

class Bisection {
 public:
  Bisection(const BisectRequest& request, Report& report)
      : request_(request),
        report_(report),
        builder_(request),
        clone_(builder_.clone),
        good_(clone_.resolve(request.good)),
        bad_(clone_.resolve(request.bad)),
        search_(builder_, good_, report) {
    if (good_ == bad_)
      throw InputError(
          "'{}' and '{}' are the same commit; name one with the old output, then one with the new",
          request.good, request.bad);
    if (clone_.is_ancestor(bad_, good_))
      throw InputError("'{}' comes before '{}'; name the earlier commit first", request.bad, request.good);
  }

  std::vector<Result> run() {
    if (const std::optional<Result> early = check_ends()) return {*early};
    const Boundary change = earliest_lasting_change();
    const std::string& after = change.candidates.front();
    if (clone_.is_ancestor(after, good_)) {
      return {
          {.summary = fmt::format(
               "The output differs already at {}, where the two histories part; bisect from there to '{}'.",
               clone_.describe(after), request_.good)}};
    }
    if (have_same_numbers(search_.outcome(good_), search_.outcome(bad_), builder_.program))
      return {rewording(after)};
    request_.progress("explaining", 1);
    std::vector<Result> results = causes_between(builder_, change.before, after, is_in_numbers_, report_);
    const bool is_one_commit = change.candidates.size() == 1;
    const std::string where =
        is_one_commit
            ? fmt::format("The output changes at commit {}.", clone_.describe(after))
            : fmt::format(
                  "The output changes somewhere after {}, up to {}; the {} between them could not be tested.",
                  clone_.describe(change.before), clone_.describe(after),
                  plural(change.candidates.size() - 1, "commit"));
    for (Result& result : results) {
      result.summary = where + " " + result.summary;
      result.edit<DriftDetails>().compared = drift_.compared;
      if (result.verdict != Verdict::fail) continue;
      if (is_one_commit) result.edit<DriftDetails>().commit = after;
      result.edit<DriftDetails>().numbers = drift_.content.first_numbers();
      result.digest = digest_;
    }
    results.front().edit<DriftDetails>().skipped = search_.skipped();
    return results;
  }

 private:
  [[nodiscard]] NewResults new_between(const std::string& before, const std::string& after) const {
    return {search_.outcome(before), search_.outcome(after), builder_.program};
  }

  // Works back from the bad end, past commits that only print the numbers in another way, for as long as the
  // commit before a change already has some of the bad end's numbers.
  Boundary earliest_lasting_change() {
    NewResults wanted = new_between(good_, bad_);
    std::optional<Boundary> lasting;
    for (auto [bad, round] = std::pair{bad_, 1U};; ++round) {
      Boundary found = search_.last_change(wanted, bad);
      const std::string& after = found.candidates.front();
      const NewResults earlier = new_between(good_, found.before);
      const bool is_computed = new_between(found.before, after).are_computed();
      if (lasting && (is_computed || !earlier.are_values())) {
        report_.warnings.push_back(fmt::format("The output changes again later, at {}.",
                                               clone_.describe(lasting->candidates.front())));
      }
      if (!wanted.are_values() || !earlier.are_computed() || clone_.is_ancestor(after, good_)) return found;
      bad = found.before;
      wanted = is_computed ? wanted.shared_with(search_.outcome(bad)) : earlier;
      if (is_computed) lasting = found;
      if (wanted.are_values() && round < most_changes) continue;
      report_.warnings.push_back(
          fmt::format("The numbers had already changed before that; bisect from '{}' to {} to find where.",
                      request_.good, bad.substr(0, 10)));
      return lasting.value_or(found);
    }
  }

  [[nodiscard]] Result rewording(const std::string& commit) const {
    return {
        .summary = fmt::format(
            "'{}' and '{}' give the same numbers, but in other words, from {} on: {}. If the words do not "
            "matter, hide them with --mask or --ignore.",
            request_.good, request_.bad, clone_.describe(commit), drift_.witness().text),
        .witnesses = {drift_.witness()},
        .details = DriftDetails{.compared = drift_.compared}};
  }

  Repetition repeat_end(const std::string& commit) {
    return repeat_plainly(builder_.program, request_.runs, {}, {},
                          [&](const RunOutcome& run) { steady_[commit].add(run, builder_.program); });
  }

  // A clock may stand still while one end runs, but does not go back, so the good end is run once more.
  std::optional<Witness> steady_difference() {
    if (!steady_[bad_].difference_from(steady_[good_])) return std::nullopt;
    request_.progress("checking " + request_.good, 0);
    if (builder_.build(good_).empty()) repeat_end(good_);
    return steady_[bad_].difference_from(steady_[good_]);
  }

  // A result if there is nothing to search for.
  std::optional<Result> check_ends() {
    Program& program = builder_.program;
    std::vector<Repetition> ends;
    for (const auto& [commit, name] : {std::pair{good_, request_.good}, {bad_, request_.bad}}) {
      request_.progress("checking " + name, 0);
      std::string trouble = builder_.build(commit);
      if (trouble.empty()) ends.push_back(repeat_end(commit));
      if (trouble.empty() && !ends.back().trouble.empty())
        trouble = "builds, but the program " + ends.back().trouble;
      if (!trouble.empty())
        return Result{.summary = fmt::format("In a clean clone, which has only committed files, '{}' {}",
                                             name, trouble)};
      search_.know(commit, ends.back().first);
    }
    const bool has_noise_elsewhere = !ends[0].change.doubts.empty() || !ends[1].change.doubts.empty();
    program.is_steady = !has_noise_elsewhere;
    drift_ = change_between(ends[0].first, ends[1].first, program);
    if (ends[0].change || ends[1].change) return noise_result(ends[0], ends[1], drift_);
    digest_ = digest_of({ends[0].change.content.digest, ends[1].change.content.digest});
    if (!drift_) return agreement(ends[0].change, ends[1].change);
    if (has_noise_elsewhere) program.outputs = {"-"};
    is_in_numbers_ = drift_.is_in_numbers() || new_between(good_, bad_).are_values();
    return std::nullopt;
  }

  // Takes how the runs of each end compare.
  [[nodiscard]] Result agreement(const OutputChange& good, const OutputChange& bad) {
    const std::string who =
        fmt::format("In {} runs of each, '{}' and '{}'", request_.runs, request_.good, request_.bad);
    for (const OutputChange* own : {&good, &bad}) {
      if (!own->doubts.empty()) return agreement_of(*own, who);
    }
    Result result = agreement_of(drift_, who);
    if (result.verdict != Verdict::pass) return result;
    if (contains(request_.build + " " + request_.run, clone_.original().string())) {
      return {
          .summary = fmt::format(
              "Both ends give the same output, but a command names {}, which is your checkout and not the "
              "commit under test; use relative paths.",
              clone_.original().string())};
    }
    // Only one end may have written a file, or a line on standard error.
    if (good.content.digest != bad.content.digest && good.content.reals != bad.content.reals) {
      return {.summary = fmt::format("{} But '{}' gives {} in all, and '{}' {}; name the results with "
                                     "--output, where - is standard output.",
                                     result.summary, request_.good, plural(good.content.reals, "real number"),
                                     request_.bad, with_commas(bad.content.reals))};
    }
    if (const std::optional<Witness> witness = steady_difference()) {
      return {
          .summary = fmt::format(
              "Something that may be a result is the same in every run of '{}', and in every run of '{}', "
              "but "
              "differs between them: {}. If it is one, name its file with --output, or send it to standard "
              "output. If not, hide it with --ignore or --mask, or give --output - to compare standard "
              "output alone.",
              request_.good, request_.bad, witness->text),
          .witnesses = {*witness}};
    }
    result.digest = digest_;
    result.runs = request_.runs;
    return result;
  }

  [[nodiscard]] Result noise_result(const Repetition& good, const Repetition& bad,
                                    const OutputChange& drift) const {
    const Repetition& noisy = good.change ? good : bad;
    const std::uint64_t noise = std::max(good.max_steps, bad.max_steps);
    std::string sizes = "What varies is not a floating-point number; --ignore and --mask hide timings.";
    if (noise > 0) {
      sizes = fmt::format("The ends are at most {} apart, and runs of one commit {}, so {}",
                          plural(drift.max_steps(), "ULP"), with_commas(noise),
                          drift.max_steps() / noise_margin <= noise ? "the drift may be only noise."
                                                                    : "there is drift beyond the noise.");
    }
    if (!good.change)
      sizes += fmt::format(" '{}' is repeatable, so the variation began between the two.", request_.good);
    return {.summary = fmt::format("'{}' is not repeatable: {} runs gave {} different outputs, so there is "
                                   "no single result to bisect. {} 'lastbit repeat' finds what varies; {}.",
                                   good.change ? request_.good : request_.bad, noisy.runs, noisy.distinct,
                                   sizes, noisy.change.witness().text),
            .witnesses = {noisy.change.witness()},
            .runs = noisy.runs,
            .distinct = noisy.distinct};
  }

  const BisectRequest& request_;
  Report& report_;
  Builder builder_;
  const Clone& clone_;
  std::string good_;
  std::string bad_;
  CommitSearch search_;
  OutputChange drift_;                           // From one end to the other.
  std::map<std::string, SteadyNumbers> steady_;  // Of each end.
  std::string digest_;
  bool is_in_numbers_ = false;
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
