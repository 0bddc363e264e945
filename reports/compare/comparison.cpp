#include "reports/compare/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>

#include "reports/text/phrases.h"

namespace lastbit {
namespace {

Strings key_of(const Result& result) {
  return {result.id,
          result.format,
          result.subject,
          split(result.target, ':').front(),
          result.inputs,
          join(result.range, " "),
          result.against,
          result.flag_set.empty() ? "default" : result.flag_set,
          result.kernel,
          result.lane ? std::to_string(*result.lane) : "",
          std::filesystem::path(result.matrix).lexically_normal()};
}

Result change_to(const Result& result, Change change, const std::string& summary) {
  return {.id = result.id,
          .subject = result.subject,
          .target = result.target,
          .inputs = result.inputs,
          .lane = result.lane,
          .evidence = result.evidence,
          .verdict = change == Change::not_compared ? Verdict::inconclusive : Verdict::fail,
          .summary = summary,
          .format = result.format,
          .flag_set = result.flag_set,
          .kernel = result.kernel,
          .location = result.location,
          .matrix = result.matrix,
          .range = result.range,
          .against = result.against,
          .details = ChangeDetails{change}};
}

// Every input gave the one right answer, so other inputs have nothing to be compared with.
bool is_all_right(const Result& result) {
  return result.verdict == Verdict::pass && result.mismatches == 0U &&
         (!result.is<FunctionDetails>() || result.as<FunctionDetails>().correctly_rounded == 1);
}

// Only a result on an input set or a matrix can depend on the seed.
bool has_same_samples(const Result& before, const Result& after, bool same_seed) {
  return same_seed || before.exhaustive.value_or(false) || before.evidence == Evidence::read_from_code ||
         (before.inputs.empty() && before.matrix.empty()) || digests_agree(before, after);
}

// Why two results that show no difference are still not known to be the same; empty if they are.
std::string doubt_about(const Result& result, bool same_samples) {
  if (result.verdict == Verdict::inconclusive) return "it was not decided. " + result.summary;
  if (result.verdict == Verdict::fail && result.checked == 0U && result.digest.empty())
    return "it stopped before its inputs were checked, so a change in them would not show. " + result.summary;
  if (!same_samples && !is_all_right(result) && result.distinct.value_or(1) == 1)
    return "the two runs drew their inputs with different seeds. Leave out --seed to use the baseline's.";
  return "";
}

// One fault shows in several results of its subject. A flag set's cell is relative to the default one, so it
// only echoes a change there; and an input set that misses the fault still sees the behaviour change.
void fold_echoes(std::vector<Result>& changes) {
  const auto subject_of = [](const Result& result) {
    return Strings{result.id, result.subject, result.target, result.kernel, result.format, result.matrix};
  };
  const auto has_changed = [](const Result& change) {
    return change.as<ChangeDetails>().change == Change::changed;
  };
  std::set<Strings> changed_by_default;
  std::map<Strings, std::vector<Cause>> causes;
  for (const Result& change : changes) {
    if (change.flag_set == "default" && change.verdict == Verdict::fail)
      changed_by_default.insert(subject_of(change));
    if (!change.causes.empty() && change.flag_set.empty()) causes.emplace(subject_of(change), change.causes);
  }
  std::erase_if(changes, [&](const Result& change) {
    return !change.flag_set.empty() && change.flag_set != "default" && has_changed(change) &&
           changed_by_default.contains(subject_of(change));
  });
  for (Result& change : changes) {
    if (change.causes.empty() && change.kernel.empty() && has_changed(change))
      change.causes = causes[subject_of(change)];
  }
}

std::optional<Result> change_between(const Result& before, const Result& after, bool same_seed) {
  const bool same_samples = has_same_samples(before, after, same_seed);
  if (const Strings found = differences_between(before, after, same_samples); !found.empty()) {
    Result change =
        change_to(after, Change::changed, "Differs from the baseline: " + join(found, "; ") + ".");
    change.causes = changed_causes(before, after);
    change.witnesses = witnesses_of_change(before, after);
    return change;
  }
  const std::string doubt = doubt_about(after, same_samples);
  if (doubt.empty()) return std::nullopt;
  return change_to(after, Change::not_compared, "Not compared: " + doubt);
}

Result missing(const Result& old, const std::vector<Result>& later) {
  std::string summary = "Missing: the baseline has this result, and this run does not.";
  const auto is_near = [&](const Result& result) {
    return result.id == old.id && result.kernel == old.kernel;
  };
  if (std::ranges::count_if(later, is_near) == 1)
    summary += fmt::format(" This run has {} instead; results are paired by their names as typed.",
                           heading_of(*std::ranges::find_if(later, is_near)));
  return change_to(old, Change::missing, summary);
}

std::optional<Result> change_by_adding(const Result& result) {
  if (result.verdict == Verdict::inconclusive)
    return change_to(result, Change::not_compared, "Not compared: " + doubt_about(result, true));
  // New arithmetic in a listing is a change in what the code computes.
  const bool lists_arithmetic = !result.kernel.empty() && result.id != "inspect.code";
  if (result.verdict != Verdict::fail && !lists_arithmetic) return std::nullopt;
  Result change = change_to(result, Change::added, "New: " + result.summary);
  change.causes = result.causes;
  change.witnesses = result.witnesses;
  return change;
}

// The digest of each kernel or function that `inspect` listed.
std::map<std::string, std::string> routine_digests(const Report& report) {
  std::map<std::string, std::string> digests;
  for (const Result& result : report.results) {
    if (report.made_by == Maker::inspect && !result.kernel.empty() && !result.digest.empty())
      digests[result.kernel] += contains(digests[result.kernel], result.digest) ? "" : result.digest;
  }
  return digests;
}

// Source lines come and go while the code stays the same. So where both reports have a routine's digest, one
// result stands for all its lines, at the line of the first.
std::vector<Result> results_to_compare(const Report& report, const Report& other) {
  const std::map<std::string, std::string> own = routine_digests(report);
  const std::map<std::string, std::string> others = routine_digests(other);
  std::vector<Result> results;
  std::set<std::string> taken;
  for (const Result& result : report.results) {
    if (result.verdict == Verdict::unavailable) continue;
    if (!own.contains(result.kernel) || !others.contains(result.kernel) ||
        result.verdict > Verdict::allowed) {
      results.push_back(result);
    } else if (taken.insert(result.kernel).second) {
      results.push_back({.id = "inspect",
                         .target = result.target,
                         .evidence = result.evidence,
                         .verdict = Verdict::pass,
                         .digest = own.at(result.kernel),
                         .kernel = result.kernel,
                         .location = result.location});
    }
  }
  return results;
}

}  // namespace

ReportComparison compare_reports(const Report& before, const Report& after) {
  const std::vector<Result> later = results_to_compare(after, before);
  // Results with one key, such as those of two compilers, pair up in order.
  std::map<Strings, std::deque<const Result*>> unmatched;
  for (const Result& result : later) unmatched[key_of(result)].push_back(&result);
  ReportComparison comparison;
  std::vector<Result>& changes = comparison.changes;
  std::uint64_t without_digest = 0;
  std::uint64_t now_without_digest = 0;
  for (const Result& old : results_to_compare(before, after)) {
    std::deque<const Result*>& candidates = unmatched[key_of(old)];
    if (candidates.empty()) {
      changes.push_back(missing(old, later));
      continue;
    }
    const Result& now = *candidates.front();
    candidates.pop_front();
    ++comparison.compared;
    without_digest += holds_fewer_bits(old, now) ? 1 : 0;
    now_without_digest += holds_fewer_bits(now, old) ? 1 : 0;
    if (std::optional<Result> change =
            change_between(old, now, before.environment.seed == after.environment.seed))
      changes.push_back(*change);
  }
  for (const auto& [key, added] : unmatched) {
    for (const Result* result : added) {
      if (std::optional<Result> change = change_by_adding(*result)) changes.push_back(*change);
    }
  }
  fold_echoes(changes);
  if (changes.empty() && comparison.compared == 0) {
    changes.push_back(change_to({.id = "baseline"}, Change::not_compared,
                                "Not compared: the two reports have no result in common that was run."));
  }
  if (without_digest != 0) {
    comparison.warnings.push_back(fmt::format(
        "The baseline has no hash of the output bits for {}, so only their counts, errors and examples were "
        "compared. Write it again, with --json or CMake's NAME-accept target, and it will hold every "
        "bit.",
        plural(without_digest, "result")));
  }
  if (now_without_digest != 0) {
    comparison.warnings.push_back(
        fmt::format("The later report has no hash of the output bits for {}, so only their counts, errors "
                    "and examples were compared.",
                    plural(now_without_digest, "result")));
  }
  return comparison;
}

void diff_reports(const Report& before, const Report& after, Report& report) {
  ReportComparison comparison = compare_reports(before, after);
  report.results = std::move(comparison.changes);
  append(report.warnings, comparison.warnings);
  for (const Result& result : after.results) {
    if (could_not_run(result) && !result.incidental.value_or(false) && comparison.compared != 0)
      report.results.push_back(change_to(result, Change::not_compared, "Not compared. " + result.summary));
  }
  if (!report.results.empty()) return;
  report.results = {{.id = "diff",
                     .verdict = Verdict::pass,
                     .summary = fmt::format("No change in {}.", plural(comparison.compared, "result")),
                     .checked = comparison.compared}};
}

}  // namespace lastbit
