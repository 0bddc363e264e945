#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "reports/text/views.h"

namespace lastbit {
namespace {

// Where, how large, why, how we know, and what to do. `fixes` has those that were given already.
std::string cause_text(const Result& result, const Cause& cause, std::string mark, Strings& fixes,
                       const TextStyle& style) {
  // An example in `explain` would repeat the question.
  const bool has_example = cause.witness && !result.is<ExplainDetails>();
  const bool is_only_cause = result.causes.size() == 1 && cause.count == result.mismatches;
  const bool is_known = cause.kind != CauseKind::unknown;
  const std::string fix =
      contains(fixes, cause.remedy) && !cause.remedy.empty() ? "the same as above" : cause.remedy;
  fixes.push_back(cause.remedy);
  std::string text;
  for (const auto& [label, line] : std::initializer_list<std::pair<const char*, std::string>>{
           {"Where", cause.location},
           {"Example", has_example ? cause.witness->text : ""},
           {"Affects", is_only_cause ? "" : affected_text(result, cause)},
           {"Cause", (is_known ? capitalised(phrase_for(cause.kind)) + ". " : "Not identified. ") +
                         as_sentence(cause.detail)},
           {"Evidence", evidence_sentence(result, cause)},
           {"Allowed", as_sentence(cause.allowed_by)},
           {"Fix", as_sentence(fix)}}) {
    if (!line.empty()) text += labelled(label, line, style, std::exchange(mark, ""));
  }
  return text;
}

std::string evaluations_text(const Result& result, const TextStyle& style) {
  const auto& explained = result.as<ExplainDetails>();
  // The summary names the first match, and the causes may name others.
  Strings matches = explained.matches.value_or(Strings{});
  std::erase_if(matches, [&](const std::string& match) {
    return match == explained.matches.value_or(Strings{""}).front() ||
           std::ranges::any_of(result.causes,
                               [&](const Cause& cause) { return contains(cause.detail, ": " + match); });
  });
  const std::size_t shown = style.verbose ? matches.size() : std::min<std::size_t>(matches.size(), 2);
  std::string text;
  for (std::size_t i = 0; i < shown; ++i) text += labelled("Also fits", matches[i], style);
  if (shown < matches.size())
    text +=
        labelled("Also fits", fmt::format("{} more; --verbose lists them", matches.size() - shown), style);
  for (const std::string& other : explained.others) text += labelled("Ruled out", other, style);
  return text + labelled("To pin it", as_sentence(explained.pin), style);
}

std::string launch_text(const DriftDetails& drift, const TextStyle& style) {
  constexpr std::size_t usual_frames = 3;
  std::string text = labelled("In", place_text(drift), style);
  for (std::size_t i = 0; i < drift.stack.size() && (i < usual_frames || style.verbose); ++i)
    text += labelled(i == 0 ? "Called at" : "From", drift.stack[i], style);
  return text + labelled("Size", size_text(drift), style) + labelled("Spread", echoes_text(drift), style);
}

std::string body_text(const Result& result, const TextStyle& style) {
  const auto& function = result.as<FunctionDetails>();
  const auto is_example = [&](const Witness& witness) {
    return std::ranges::count(result.causes, witness, &Cause::witness) != 0;
  };
  std::string text = wrap(std::string(verdict_column, ' '), verdict_column, result.summary, style);
  if (function.worst && function.correctly_rounded < 1.0) {
    text += labelled("Bound", function.bound, style);
    if (!is_example(*function.worst) && function.max_ulp > 0)
      text += labelled("Worst", function.worst->text, style);
  }
  const auto& comparison = result.as<ComparisonDetails>();
  text += labelled("Other", comparison.against_build, style) + labelled("Bound", comparison.bound, style);
  if (comparison.worst && !is_example(*comparison.worst))
    text += labelled("Worst", comparison.worst->text, style);
  text +=
      labelled("Largest", largest_errors_text(result), style) + labelled("Holds", holds_text(result), style);
  if (result.is<ChangeDetails>() && !result.witnesses.empty() && !is_example(result.witnesses.front()))
    text += labelled("Example", result.witnesses.front().text, style);
  text += launch_text(result.as<DriftDetails>(), style) +
          labelled("Behaviour", behaviour_text(result), style) + causes_text(result, style);
  // Where the formula itself loses accuracy, other ways to evaluate it are beside the point.
  if (style.verbose || result.verdict != Verdict::pass || result.causes.empty())
    text += evaluations_text(result, style);
  for (const std::string& warning : result.warnings) text += labelled("Warning", as_sentence(warning), style);
  return text;
}

}  // namespace

std::string causes_text(const Result& result, const TextStyle& style) {
  std::string text;
  Strings fixes;
  for (std::size_t i = 0; i < result.causes.size(); ++i)
    text += cause_text(result, result.causes[i], result.causes.size() > 1 ? fmt::format("{}.", i + 1) : "",
                       fixes, style);
  return text;
}

std::string result_text(const Result& result, const TextStyle& style) {
  return findings_text({result}, style);
}

std::string findings_text(const std::vector<Result>& results, const TextStyle& style) {
  std::vector<std::pair<std::string, std::string>> blocks;
  std::map<std::string, std::size_t> block_of_body;
  for (const Result& result : results) {
    const std::string body = body_text(result, style);
    const auto [place, is_new] = block_of_body.try_emplace(name_of(result.verdict) + body, blocks.size());
    if (is_new) blocks.emplace_back("\n", body);
    blocks[place->second].first += verdict_line(result.verdict, heading_of(result), style);
  }
  std::string text;
  for (const auto& [headings, body] : blocks) text += headings + body;
  return text;
}

std::string target_headings(const Report& report, const TextStyle& style) {
  std::string text;
  for (const TargetRecord& target : report.environment.targets) text += target_heading(target, style);
  return text;
}

std::string list_text(const Report& report, const TextStyle& style) {
  std::vector<Strings> rows;
  rows.reserve(report.results.size());
  for (const Result& result : report.results) rows.push_back({result.id, result.subject, result.summary});
  return table(rows, style);
}

std::string usability_text(const Report& report, const TextStyle& style) {
  std::string text;
  for (const Result& result : report.results) {
    const std::string lead = fmt::format("{:<16}{:<13}", result.target,
                                         result.verdict == Verdict::pass ? "usable" : "unavailable");
    text += wrap(lead, lead.size(), replaced(result.summary, "Not run: ", ""), style);
  }
  return text;
}

std::string results_text(const Report& report, const TextStyle& style) {
  return target_headings(report, style) + findings_text(report.results, style) + closing_line(report, style);
}

}  // namespace lastbit
