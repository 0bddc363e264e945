#include <fmt/core.h>

#include <algorithm>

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

Finding cast_finding(const Result& result) {
  const Strings parts = split(result.id, '.');
  const std::string rest = replaced(result.behaviour, result.id, "");
  const std::string coverage =
      result.exhaustive.value_or(false) ? "all " + count_text(result.checked.value_or(0)) : "sampled inputs";
  const std::string right = result.verdict == Verdict::pass ? "right on " + coverage : "right in range";
  return {"Casts",
          right + rest,
          result.verdict,
          {fmt::format("{} ({} to {})", result.subject, parts.at(1),
                       join({parts.begin() + 2, parts.end()}, "."))}};
}

// A min and its max mirror each other, so they are told as one.
Finding minmax_finding(const Result& result) {
  std::string statement = result.behaviour;
  for (const auto& [max, min] : {std::pair{"maximum", "minimum"}, {"maxnum", "minnum"}, {"fmax", "fmin"}}) {
    statement = replaced(statement, max, min);
  }
  return {"Min and max", statement, result.verdict, {result.subject}};
}

Finding contraction_finding(const Result& result) {
  const std::string format = split(result.id, '.').back();
  const bool pinned = !contains(result.subject, " (");
  const std::string subject = format == "f32" ? result.subject : format + " " + result.subject;
  if (pinned) return {"Contraction (f32 unless named)", "stay as written", result.verdict, {subject}};
  const bool fused = std::ranges::count(result.causes, CauseKind::contraction, &Cause::kind) != 0;
  return {"Contraction (f32 unless named)",
          fused ? result.behaviour
                : "not fused" + (result.verdict == Verdict::pass ? "" : ", but " + result.behaviour),
          result.verdict,
          {subject}};
}

// One line for a flag set, from all of its results.
Finding flag_set_finding(const std::vector<Result>& results, const std::string& name) {
  Finding finding{"Flags"};
  Strings kinds;
  int probes = 0;
  int changed = 0;
  for (const Result& result : results) {
    if (result.flag_set != name || result.inputs != "sample") continue;
    finding.subjects = {fmt::format("{} ({})", name, result.flags.value_or(""))};
    ++probes;
    changed += result.verdict == Verdict::pass ? 0 : 1;
    for (const Cause& cause : result.causes) append_once(kinds, name_of(cause.kind));
  }
  finding.verdict = changed == 0 ? Verdict::pass : Verdict::allowed;
  finding.statement = fmt::format("{} of {} probes change{}{}", changed, probes, kinds.empty() ? "" : ", by ",
                                  join(kinds, ", "));
  return finding;
}

Finding sparse_finding(const Result& result) {
  const Strings kinds = kinds_of(result);
  const std::string runs =
      plural(result.runs.value_or(0), "run") + (result.target == "cpu" ? " in shuffled orders" : "");
  return {fmt::format("Sparse products ({}, {})", result.matrix, result.format),
          kinds.empty()
              ? "the same bits in " + runs
              : fmt::format("varies in {}, by {}, within the rounding bound", runs, join(kinds, ", ")),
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

std::string target_text(const std::vector<Result>& results, const TextStyle& style) {
  std::vector<Finding> findings;
  std::string troubles;
  for (const Result& result : results) {
    const bool in_matrix = result.inputs == "sample";
    if (result.verdict > Verdict::allowed || (result.behaviour.empty() && !in_matrix && !result.runs)) {
      troubles += result_text(result, style);
    } else if (result.runs) {
      add(findings, sparse_finding(result));
    } else if (in_matrix) {
      if (result.flag_set != "default") add(findings, flag_set_finding(results, result.flag_set));
    } else if (result.id.starts_with("contract.")) {
      add(findings, contraction_finding(result));
    } else {
      add(findings, result.id.starts_with("cast.") ? cast_finding(result) : minmax_finding(result));
    }
  }
  std::string text;
  std::string topic;
  for (const Finding& finding : findings) {
    if (finding.topic != topic) text += finding.topic + "\n";
    topic = finding.topic;
    text += verdict_line(finding.verdict, join(finding.subjects, ", ") + ": " + finding.statement, style);
  }
  return troubles.empty() ? text : text + "To look into\n" + troubles;
}

}  // namespace

std::string survey_text(const Report& report, const TextStyle& style) {
  Strings names;
  for (const Result& result : report.results) append_once(names, result.target);
  std::string text;
  for (const std::string& name : names) {
    const auto record = std::ranges::find(report.environment.targets, name, &TargetRecord::name);
    if (record != report.environment.targets.end()) text += target_heading(*record, style);
    std::vector<Result> results = report.results;
    std::erase_if(results, [&](const Result& result) { return result.target != name; });
    text += target_text(results, style);
  }
  return text + differences_table(report) + disagreements_text(report, style) + closing_line(report, style);
}

}  // namespace lastbit
