#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "reports/text/views.h"

namespace lastbit {
namespace {

// Subjects that behave alike.
struct Finding {
  std::string topic;
  std::string statement;
  Verdict verdict = Verdict::pass;
  Strings subjects;
};

// What a right cast does with NaNs and infinities is left to --verbose.
Finding cast_finding(const Result& result) {
  const Strings parts = split(result.id, '.');
  const std::string rest = result.verdict == Verdict::pass ? "" : replaced(result.behaviour, result.id, "");
  const std::string coverage = result.exhaustive.value_or(false)
                                   ? "all " + count_text(result.checked.value_or(0)) + " inputs"
                                   : "sampled inputs";
  const std::string right =
      result.verdict == Verdict::pass ? "right on " + coverage : "right where the value fits";
  return {"Casts: whether each rounds correctly",
          right + rest,
          result.verdict,
          {fmt::format("{} ({} to {})", result.subject, parts.at(1),
                       join({parts.begin() + 2, parts.end()}, "."))}};
}

// A min and its max mirror each other, so they are told as one.
Finding minmax_finding(const Result& result) {
  // A behaviour opens with the standard that it follows, if any; the rest is left to --verbose.
  std::string statement = result.behaviour.substr(0, result.behaviour.find(';'));
  for (const auto& [max, min] : {std::pair{"maximum", "minimum"}, {"maxnum", "minnum"}, {"fmax", "fmin"}}) {
    statement = replaced(statement, max, min);
  }
  return {"Min and max: the standard that each follows", statement, result.verdict, {result.subject}};
}

Finding contraction_finding(const Result& result) {
  const std::string format = split(result.id, '.').back();
  const bool pinned = !contains(result.subject, " (");
  const std::string subject = format == "f32" ? result.subject : format + " " + result.subject;
  const char* topic = "FMA contraction: what the compiler really computes, in f32 unless named";
  if (pinned) return {topic, "computed as written", result.verdict, {subject}};
  const bool fused = std::ranges::count(result.causes, CauseKind::contraction, &Cause::kind) != 0;
  return {topic,
          fused ? result.behaviour
                : "not fused" + (result.verdict == Verdict::pass ? "" : ", but " + result.behaviour),
          result.verdict,
          {subject}};
}

Finding instruction_finding(const Result& result) {
  const Accumulator own = result.as<SumDetails>().accumulator.value_or(Accumulator{});
  std::string statement =
      own.fraction_bits ? fmt::format("{} products a step, {} bits kept, rounds {} to {}",
                                      own.products.value_or(0), *own.fraction_bits, own.rounding,
                                      own.precision ? plural(*own.precision, "bit") : own.format)
                        : fmt::format("{} in {}", own.fused == true ? "FMAs" : "plain sums", own.format);
  if (!own.promoted_to.empty()) statement += ", then adds in " + own.promoted_to;
  return {"Matrix instructions: how each adds its products",
          statement,
          result.verdict,
          {fmt::format("{} {}", result.subject.substr(0, result.subject.rfind('.')),
                       split(result.id, '.').at(1))}};
}

// One line for a flag set, from all of its results.
Finding flag_set_finding(const std::vector<Result>& results, const std::string& name) {
  Finding finding{"Compiler flags: what each changes, compared with the default flags"};
  Strings kinds;
  int probes = 0;
  int changed = 0;
  for (const Result& result : results) {
    if (result.flag_set != name || result.inputs != "sample") continue;
    finding.subjects = {fmt::format("{} ({})", name, result.flags.value_or(""))};
    ++probes;
    changed += result.verdict == Verdict::pass ? 0 : 1;
    append_each_once(kinds, cause_phrases(result));
  }
  finding.verdict = changed == 0 ? Verdict::pass : Verdict::allowed;
  finding.statement = fmt::format("changes {} of {} test expressions{}{}", changed, probes,
                                  kinds.empty() ? "" : ", by ", join(kinds, ", "));
  return finding;
}

Finding sparse_finding(const Result& result) {
  const Strings kinds = cause_phrases(result);
  const std::string runs =
      plural(result.runs.value_or(0), "run") + (result.target == "cpu" ? " in shuffled orders" : "");
  return {fmt::format("Sparse products: whether each is reproducible ({}, {})", result.matrix, result.format),
          kinds.empty()
              ? "the same bits in " + runs
              : fmt::format("different bits in {} ({}), but only by rounding", runs, join(kinds, ", ")),
          result.verdict,
          {result.id}};
}

void add(std::vector<Finding>& findings, const Finding& finding) {
  const auto same = std::ranges::find_if(findings, [&](const Finding& other) {
    return other.topic == finding.topic && other.statement == finding.statement;
  });
  if (same == findings.end()) {
    findings.push_back(finding);
    return;
  }
  same->verdict = std::max(same->verdict, finding.verdict);
  append_once(same->subjects, finding.subjects.front());
}

// It went wrong, or fits in no table.
bool is_shown_whole(const Result& result) {
  return result.verdict > Verdict::allowed ||
         (result.behaviour.empty() && result.inputs != "sample" && !result.runs);
}

std::string target_text(const std::vector<Result>& results, const TextStyle& style) {
  std::vector<Finding> findings;
  std::vector<Result> troubles;
  std::set<std::string> flag_sets{"default"};
  for (const Result& result : results) {
    if (is_shown_whole(result)) {
      troubles.push_back(result);
    } else if (result.is<SumDetails>()) {
      add(findings, instruction_finding(result));
    } else if (result.runs) {
      add(findings, sparse_finding(result));
    } else if (result.inputs == "sample") {
      if (flag_sets.insert(result.flag_set).second) add(findings, flag_set_finding(results, result.flag_set));
    } else if (result.id.starts_with("contract.")) {
      add(findings, contraction_finding(result));
    } else {
      add(findings, result.id.starts_with("cast.") ? cast_finding(result) : minmax_finding(result));
    }
  }
  const Strings surprises = surprises_in(results);
  std::string text = surprises.empty() ? "" : "\nWorth knowing on this machine\n";
  for (const std::string& surprise : surprises) text += wrap("  * ", 4, surprise, style);
  text += findings_text(troubles, style);
  Strings topics;
  for (const Finding& finding : findings) append_once(topics, finding.topic);
  for (const std::string& topic : topics) {
    std::vector<Strings> rows;
    for (const Finding& finding : findings) {
      if (finding.topic == topic)
        rows.push_back({fmt::format("{:<7}", name_of(finding.verdict)), join(finding.subjects, ", "),
                        finding.statement});
    }
    text += "\n" + wrap("", 0, topic, style) + table(rows, style);
  }
  if (!style.verbose) return text;
  std::vector<Result> rest = results;
  std::erase_if(rest, is_shown_whole);
  return text + "\nEvery result\n" + findings_text(rest, style);
}

}  // namespace

std::string survey_text(const Report& report, const TextStyle& style) {
  Strings names;
  for (const Result& result : report.results) append_once(names, result.target);
  std::string text;
  for (const std::string& name : names) {
    const auto record = std::ranges::find(report.environment.targets, name, &TargetRecord::name);
    if (record != report.environment.targets.end()) text += "\n" + target_heading(*record, style);
    std::vector<Result> results = report.results;
    std::erase_if(results, [&](const Result& result) { return result.target != name; });
    text += target_text(results, style);
  }
  const std::string key = "\"allowed\": inexact, but permitted by the language, flags or vendor.";
  return text + differences_table(report, style) + disagreements_text(report, style) +
         closing_line(report, style) +
         wrap("", 0, key + (style.verbose ? "" : " --verbose shows more."), style);
}

}  // namespace lastbit
