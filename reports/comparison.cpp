#include "reports/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>

namespace lastbit {
namespace {

Strings key_of(const Result& result) {
  return {result.id,
          result.format,
          result.subject,
          split(result.target, ':').front(),
          result.inputs,
          result.flag_set.empty() ? "default" : result.flag_set,
          result.kernel,
          result.lane ? std::to_string(*result.lane) : "",
          std::filesystem::path(result.matrix).lexically_normal()};
}

Result change_to(const Result& result, const std::string& summary) {
  return {.id = result.id,
          .subject = result.subject,
          .target = result.target,
          .inputs = result.inputs,
          .lane = result.lane,
          .evidence = result.evidence,
          .verdict = Verdict::fail,
          .summary = summary,
          .format = result.format,
          .flag_set = result.flag_set,
          .kernel = result.kernel,
          .location = result.location,
          .matrix = result.matrix};
}

Strings sorted_kinds(const Result& result) {
  Strings kinds = kinds_of(result);
  std::ranges::sort(kinds);
  return kinds;
}

// `same_samples` is false where the two runs drew different inputs, whose counts cannot be compared.
Strings differences(const Result& before, const Result& after, bool same_samples) {
  Strings found;
  const auto note = [&](std::string_view what, const std::string& was, const std::string& is) {
    if (was != is)
      found.push_back(
          fmt::format("{} from {} to {}", what, was.empty() ? "none" : was, is.empty() ? "none" : is));
  };
  const auto quoted = [](const std::string& text) { return text.empty() ? text : '"' + text + '"'; };
  note("behaviour", quoted(before.behaviour), quoted(after.behaviour));
  note("verdict", name_of(before.verdict), name_of(after.verdict));
  if (found.empty()) note("causes", join(sorted_kinds(before), ", "), join(sorted_kinds(after), ", "));
  note("value", before.got, after.got);
  if (!same_samples || before.distinct > 1U || after.distinct > 1U) return found;
  if (before.mismatches && after.mismatches)
    note("mismatches", with_commas(*before.mismatches), with_commas(*after.mismatches));
  if (before.max_ulp && after.max_ulp)
    note("the largest error", fmt::format("{:.4f} ulp", *before.max_ulp),
         fmt::format("{:.4f} ulp", *after.max_ulp));
  if (found.empty() && before.correctly_rounded && after.correctly_rounded)
    note("the correctly rounded share", fmt::format("{}", *before.correctly_rounded),
         fmt::format("{}", *after.correctly_rounded));
  if (found.empty() && !before.digest.empty() && !after.digest.empty() && before.digest != after.digest) {
    found.emplace_back("its results have other bits");
  }
  if (found.empty() && before.mismatches.value_or(0) != 0 && !before.witnesses.empty() &&
      !after.witnesses.empty()) {
    const auto brief = [](const Witness& witness) {
      return join(witness.inputs, ", ") + " giving " + witness.got;
    };
    note("first witness", brief(before.witnesses[0]), brief(after.witnesses[0]));
  }
  return found;
}

// The causes that one result has and the other lacks, or has in another form.
std::vector<Cause> changed_causes(const Result& before, const Result& after) {
  std::vector<Cause> causes;
  for (const Cause& cause : after.causes) {
    const auto same = [&](const Cause& old) {
      return old.kind == cause.kind && old.count == cause.count && old.detail == cause.detail;
    };
    if (std::ranges::none_of(before.causes, same)) causes.push_back(cause);
  }
  for (Cause cause : before.causes) {
    if (contains(kinds_of(after), name_of(cause.kind))) continue;
    cause.detail = "no longer so: " + cause.detail;
    cause.remedy.clear();
    causes.push_back(cause);
  }
  for (Cause& cause : causes) cause.allowed_by.clear();
  return causes;
}

// One fault shows in several results of its subject. A flag set's cell is relative to the default one, so it
// only echoes a change there; and an input set that misses the fault still sees the behaviour change.
void fold_echoes(std::vector<Result>& changes) {
  const auto subject_of = [](const Result& result) {
    return Strings{result.id, result.subject, result.target, result.kernel, result.format, result.matrix};
  };
  std::set<Strings> changed_by_default;
  std::map<Strings, std::vector<Cause>> causes;
  for (const Result& change : changes) {
    if (change.flag_set == "default") changed_by_default.insert(subject_of(change));
    if (!change.causes.empty() && change.flag_set.empty()) causes.emplace(subject_of(change), change.causes);
  }
  std::erase_if(changes, [&](const Result& change) {
    return !change.flag_set.empty() && change.flag_set != "default" &&
           change.summary.starts_with("Changed") && changed_by_default.contains(subject_of(change));
  });
  for (Result& change : changes) {
    if (change.causes.empty() && change.kernel.empty() && change.summary.starts_with("Changed"))
      change.causes = causes[subject_of(change)];
  }
}

}  // namespace

std::vector<Result> changes_between(const Report& before, const Report& after) {
  // Results with one key, such as those of two compilers, pair up in order.
  std::map<Strings, std::deque<const Result*>> unmatched;
  for (const Result& result : after.results) {
    if (result.verdict != Verdict::unavailable) unmatched[key_of(result)].push_back(&result);
  }
  std::vector<Result> changes;
  for (const Result& old : before.results) {
    if (old.verdict == Verdict::unavailable) continue;
    std::deque<const Result*>& candidates = unmatched[key_of(old)];
    if (candidates.empty()) {
      changes.push_back(change_to(old, "Missing: the baseline has this result, and this run does not."));
      continue;
    }
    const Result& now = *candidates.front();
    candidates.pop_front();
    const bool same_samples =
        old.exhaustive.value_or(false) || before.environment.seed == after.environment.seed;
    const Strings found = differences(old, now, same_samples);
    if (found.empty()) continue;
    Result& change = changes.emplace_back(change_to(now, "Changed: " + join(found, "; ") + "."));
    change.causes = changed_causes(old, now);
    change.witnesses = now.witnesses;
  }
  for (const auto& [key, added] : unmatched) {
    for (const Result* result : added) {
      // New arithmetic in a listing is a change in what the code computes.
      if (result->verdict != Verdict::fail && result->kernel.empty()) continue;
      changes.push_back(change_to(*result, "New: " + result->summary));
      changes.back().causes = result->causes;
    }
  }
  fold_echoes(changes);
  return changes;
}

}  // namespace lastbit
