#include <fmt/core.h>

#include <algorithm>

#include "reports/text/views.h"

namespace lastbit {
namespace {

std::string indented(std::size_t depth, std::string_view text, const TextStyle& style) {
  const std::size_t indent = verdict_column + (2 * depth);
  return wrap(std::string(indent, ' '), indent, text, style);
}

}  // namespace

std::string title_of(const Result& result) {
  Strings parts{result.id};
  if (!result.subject.empty()) parts.push_back(result.subject);
  if (!result.kernel.empty()) parts.push_back(result.kernel);
  Strings conditions;
  if (!result.matrix.empty()) append(conditions, {result.matrix, result.format});
  if (!result.target.empty()) conditions.push_back(result.target);
  if (!result.compiler.empty()) conditions.push_back(result.compiler);
  if (!result.flag_set.empty()) conditions.push_back(result.flag_set);
  if (!result.inputs.empty()) conditions.push_back(result.inputs);
  if (result.lane) conditions.push_back(fmt::format("lane {}", *result.lane));
  std::erase(conditions, "");
  if (!conditions.empty()) parts.push_back("[" + join(conditions, ", ") + "]");
  return join(parts, "  ");
}

std::string cause_text(const Cause& cause, const TextStyle& style) {
  const std::string place = cause.location.empty() ? "" : " at " + cause.location;
  std::string text = indented(
      0, fmt::format("- {}{}{}: {}", name_of(cause.kind), count_and_basis(cause), place, cause.detail),
      style);
  if (cause.witness) text += indented(1, cause.witness->text, style);
  if (!cause.allowed_by.empty()) text += indented(1, "allowed: " + cause.allowed_by, style);
  if (!cause.remedy.empty()) text += indented(1, "remedy: " + cause.remedy, style);
  return text;
}

std::string result_text(const Result& result, const TextStyle& style) {
  std::string text =
      verdict_line(result.verdict, title_of(result), style) + indented(0, result.summary, style);
  // The summaries of these kinds say what the behaviour is.
  const bool is_told =
      result.is<ExplainDetails>() || result.is<ContractionDetails>() || result.is<DriftDetails>();
  if (!result.behaviour.empty() && result.behaviour != result.id && !is_told)
    text += indented(0, "behaviour: " + result.behaviour, style);
  const auto& function = result.as<FunctionDetails>();
  if (function.worst && function.correctly_rounded < 1.0)
    text += indented(0, "worst: " + function.worst->text, style);
  const auto& explained = result.as<ExplainDetails>();
  constexpr std::size_t matches_shown = 8;
  const Strings matches = explained.matches.value_or(Strings{});
  for (std::size_t i = 0; i < std::min(matches.size(), matches_shown); ++i)
    text += indented(0, "match: " + matches[i], style);
  for (const std::string& other : explained.others) text += indented(0, "other: " + other, style);
  for (Cause cause : result.causes) {
    if (result.is<ExplainDetails>()) cause.witness.reset();  // It would repeat the question.
    text += cause_text(cause, style);
  }
  if (result.is<ChangeDetails>() && !result.witnesses.empty() &&
      std::ranges::count(result.causes, result.witnesses.front(), &Cause::witness) == 0)
    text += indented(0, "for example: " + result.witnesses.front().text, style);
  if (!explained.pin.empty()) text += indented(0, "to pin these bits: " + explained.pin, style);
  for (const std::string& warning : result.warnings) text += indented(0, "warning: " + warning, style);
  return text;
}

std::string target_headings(const Report& report, const TextStyle& style) {
  std::string text;
  for (const TargetRecord& target : report.environment.targets) text += target_heading(target, style);
  return text;
}

std::string list_text(const Report& report, const TextStyle& /*style*/) {
  std::vector<Strings> rows;
  rows.reserve(report.results.size());
  for (const Result& result : report.results) rows.push_back({result.id, result.subject, result.summary});
  return table(rows);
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
  std::string text = target_headings(report, style);
  for (const Result& result : report.results) text += result_text(result, style);
  return text + closing_line(report, style);
}

}  // namespace lastbit
