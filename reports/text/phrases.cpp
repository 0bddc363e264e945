#include "reports/text/phrases.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace lastbit {
namespace {

// In the order of CauseKind.
constexpr auto kind_phrases = std::to_array<std::string_view>({"FMA contraction",
                                                               "reassociation",
                                                               "flush to zero",
                                                               "approximate division",
                                                               "approximate function",
                                                               "double rounding",
                                                               "excess precision",
                                                               "rounding mode",
                                                               "overflow",
                                                               "underflow",
                                                               "NaN handling",
                                                               "sign of zero",
                                                               "order of atomics",
                                                               "order of blocks",
                                                               "launch configuration",
                                                               "uninitialised memory",
                                                               "data race",
                                                               "changed input",
                                                               "changed source",
                                                               "cancellation",
                                                               "invalid operation",
                                                               "reduced precision",
                                                               "changed kernel",
                                                               "leak between rows",
                                                               "unknown cause"});
static_assert(kind_phrases.size() == cause_names.size());

std::string counted_noun(const Result& result) {
  if (!result.matrix.empty()) return "entry";
  if (result.is<DriftDetails>()) return "value";
  if (result.is<SumDetails>()) return "row";
  if (result.id.starts_with("quantize.")) return "block";
  return result.id == "flags" && result.inputs.empty() ? "line" : "input";
}

}  // namespace

std::string phrase_for(CauseKind kind) { return std::string(kind_phrases.at(static_cast<unsigned>(kind))); }

Strings cause_phrases(const Result& result) {
  Strings phrases;
  for (const Cause& cause : result.causes) append_once(phrases, phrase_for(cause.kind));
  return phrases;
}

std::string phrase_for(Basis basis) {
  constexpr std::array phrases{"confirmed", "reproduced", "inferred", "not tested"};
  return phrases.at(static_cast<unsigned>(basis));
}

std::string place_text(const DriftDetails& launch) {
  Strings parts{launch.step ? fmt::format("step {}", *launch.step) : "", launch.phase, launch.module,
                launch.op};
  std::erase(parts, "");
  return join(parts, ", ");
}

std::string size_text(const DriftDetails& drift) {
  Strings parts;
  if (drift.relative_error)
    parts.push_back(fmt::format("relative error {}{:.2g}", drift.estimated == true ? "about " : "",
                                *drift.relative_error));
  if (drift.max_abs_error)
    parts.push_back(fmt::format("largest absolute error {:.2g}", *drift.max_abs_error));
  return join(parts, "; ") + (drift.estimated == true ? " (estimated)" : "");
}

std::string echoes_text(const DriftDetails& drift) {
  const std::uint64_t count = drift.echoes.value_or(0);
  return count == 0 ? ""
                    : fmt::format("{} pass{} it on", plural(count, "later launch"), count == 1 ? "es" : "");
}

std::string evidence_sentence(const Result& result, const Cause& cause) {
  const std::optional<Basis> basis = cause.basis();
  if (!basis) return "";
  if (const auto* tried = std::get_if<proof::Intervention>(&cause.proof)) {
    return fmt::format("Confirmed: {} away {}{}.",
                       result.id == "find-nan" ? "in a replay of the launch, they go" : "the difference goes",
                       tried->change.starts_with("without ") ? "" : "with ", tried->change);
  }
  if (const auto* replays = std::get_if<proof::Replays>(&cause.proof)) {
    return fmt::format("Reproduced: {} on identical inputs gave {} different outputs.",
                       plural(replays->runs, "run"), with_commas(replays->distinct));
  }
  constexpr std::array sentences{"Confirmed: the difference goes away without this cause.",
                                 "Reproduced: runs on identical inputs gave different outputs.",
                                 "Inferred: the results are those that this cause predicts.",
                                 "Not tested: this was read from the code or the recording."};
  return sentences.at(static_cast<unsigned>(*basis));
}

std::string affected_text(const Result& result, const Cause& cause) {
  return cause.count ? plural(*cause.count, counted_noun(result)) : "";
}

std::string behaviour_text(const Result& result) {
  const bool is_told =
      result.is<ExplainDetails>() || result.is<ContractionDetails>() || result.is<DriftDetails>();
  if (is_told || result.behaviour == result.id) return "";
  return result.behaviour.starts_with(result.id + "; ") ? result.behaviour.substr(result.id.size() + 2)
                                                        : result.behaviour;
}

std::string as_sentence(const std::string& clause) {
  if (clause.empty()) return clause;
  const std::string first = clause.substr(0, clause.find(' '));
  const bool is_word = first.find_first_not_of("abcdefghijklmnopqrstuvwxyz,:'-") == std::string::npos;
  return (is_word ? capitalised(clause) : clause) +
         (clause.ends_with('.') || clause.ends_with('?') ? "" : ".");
}

std::string short_name(const std::string& demangled) {
  // An operator's brackets do not pair up.
  if (contains(demangled.substr(0, demangled.find('<')), "operator")) return demangled;
  // CUTLASS launches every kernel through one template.
  if (demangled.starts_with("void cutlass::Kernel") && contains(demangled, "<")) {
    const std::size_t start = demangled.find('<') + 1;
    return short_name(demangled.substr(start, demangled.find_first_of("<>", start) - start));
  }
  std::string outside;
  int depth = 0;
  for (const char c : replaced(demangled, "(anonymous namespace)", "")) {
    if (c == '(' && depth == 0) break;
    depth += c == '<' ? 1 : 0;
    if (depth == 0) outside += c;
    depth -= c == '>' && depth > 0 ? 1 : 0;
  }
  const std::string name = outside.substr(outside.find_last_of(": ") + 1);
  // Generated kernels have names of several lines.
  constexpr std::size_t start = 56;
  constexpr std::size_t end = 20;
  if (name.size() > start + end + 3) return name.substr(0, start) + "..." + name.substr(name.size() - end);
  return name.empty() ? demangled : name;
}

Report with_short_names(Report report) {
  std::vector<Result*> all;
  all.reserve(report.results.size());
  for (Result& result : report.results) all.push_back(&result);
  if (report.changes) {
    for (Result& change : *report.changes) all.push_back(&change);
  }
  std::map<std::string, std::set<std::string>> long_names;
  for (const Result* result : all) long_names[short_name(result->kernel)].insert(result->kernel);
  for (Result* result : all) {
    const std::string name = short_name(result->kernel);
    if (name == result->kernel || long_names[name].size() != 1) continue;
    result->summary = replaced(result->summary, result->kernel, name);
    result->kernel = name;
  }
  return report;
}

std::string holds_text(const Result& result) {
  Strings ranges = joined(result.as<FunctionDetails>().holds, result.as<ComparisonDetails>().holds);
  if (ranges.empty()) return "";
  const std::string first = ranges.front();
  for (std::string& range : ranges) range = "from " + replaced(range, ":", " to ");
  if (!result.exhaustive.value_or(false))
    return fmt::format("On the sampled inputs {}.", join(ranges, ", and "));
  return fmt::format("On every input {}. To check only {}: --range {}", join(ranges, ", and "),
                     ranges.size() == 1 ? "those" : "the first of those", first);
}

std::string largest_errors_text(const Result& result) {
  const auto& function = result.as<FunctionDetails>();
  Strings parts;
  if (function.max_abs_error) parts.push_back(fmt::format("absolute error {:.3g}", *function.max_abs_error));
  if (function.max_rel_error) parts.push_back(fmt::format("relative error {:.3g}", *function.max_rel_error));
  return join(parts, "; ");
}

std::string heading_of(const Result& result) {
  const bool has_rule = (contains(result.id, ".") || contains(result.id, " in ")) &&
                        !result.subject.empty() && result.kernel.empty() && result.matrix.empty() &&
                        !result.id.starts_with("solve.") && !result.id.starts_with("inspect.");
  Strings names{result.subject, result.kernel};
  std::erase(names, "");
  const std::string rule = result.against.empty() ? " as " + result.id : " against " + result.against;
  const std::string name =
      has_rule ? result.subject + rule : result.id + (names.empty() ? "" : ": ") + join(names, ", in ");
  Strings conditions;
  if (!result.matrix.empty()) append(conditions, {result.matrix, result.format});
  append(conditions, {result.target, result.compiler});
  if (!result.flag_set.empty()) conditions.push_back("flag set: " + result.flag_set);
  if (!result.inputs.empty() && result.inputs != "sample") conditions.push_back("inputs: " + result.inputs);
  if (!result.range.empty()) conditions.push_back("range: " + join(result.range, " "));
  if (result.lane) conditions.push_back(fmt::format("lane {}", *result.lane));
  std::erase(conditions, "");
  return conditions.empty() ? name : fmt::format("{}  [{}]", name, join(conditions, ", "));
}

}  // namespace lastbit
