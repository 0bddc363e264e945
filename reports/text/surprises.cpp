// Picks from a survey the few results that a programmer would not expect.
#include <fmt/core.h>

#include <algorithm>

#include "reports/text/phrases.h"

namespace lastbit {
namespace {

using SurveyResults = std::vector<Result>;

const Cause* cause_in(const Result& result, CauseKind kind) {
  const auto found = std::ranges::find(result.causes, kind, &Cause::kind);
  return found == result.causes.end() || !found->witness ? nullptr : &*found;
}

bool is_flag_cell(const Result& result) { return result.inputs == "sample"; }

std::string failures(const SurveyResults& results) {
  Strings subjects;
  for (const Result& result : results) {
    if (result.verdict == Verdict::fail)
      append_once(subjects, fmt::format("{} ({})", result.subject, result.id));
  }
  return subjects.empty()
             ? ""
             : fmt::format("Wrong results come from {}; the details are below.", join(subjects, ", "));
}

std::string nan_in_min(const SurveyResults& results) {
  for (const Result& result : results) {
    const Cause* cause = cause_in(result, CauseKind::nan_handling);
    if (cause != nullptr && result.id.starts_with("fmin.") && result.subject.starts_with("fmin") &&
        result.inputs == "edges")
      return fmt::format("{} does not always ignore a NaN: {}.", result.subject, cause->detail);
  }
  return "";
}

std::string folded_constants(const SurveyResults& results) {
  // A behaviour opens with the standard that the function follows.
  const auto standard_of = [](const Result& result) {
    return result.behaviour.substr(0, result.behaviour.find(';'));
  };
  for (const Result& folded : results) {
    if (folded.inputs != "constants" || folded.behaviour.empty()) continue;
    for (const Result& plain : results) {
      if (plain.id == folded.id && plain.inputs == "edges" &&
          folded.subject.starts_with(plain.subject + "(") && !plain.behaviour.empty() &&
          standard_of(plain) != standard_of(folded))
        return fmt::format(
            "{} treats NaNs or zeros differently when its operands are compile-time constants.",
            plain.subject);
    }
  }
  return "";
}

std::string nan_to_integer(const SurveyResults& results) {
  Strings casts;
  for (const Result& result : results) {
    const Cause* cause = cause_in(result, CauseKind::nan_handling);
    const Format* to =
        cause != nullptr && result.id.starts_with("cast.") ? format_of_outputs(result) : nullptr;
    if (to != nullptr && to->is_integer() && cause->witness)
      append_once(
          casts, fmt::format("{} from {} to {}", cause->witness->got, split(result.id, '.').at(1), to->name));
  }
  return casts.empty()
             ? ""
             : fmt::format("A NaN cast to an integer is not always 0: it is {}.", join(casts, ", "));
}

std::string fusion(const SurveyResults& results) {
  Strings evaluations;
  for (const Result& result : results) {
    if (result.id == "contract.f32" && result.subject.starts_with("a*b+c*d (") && !is_flag_cell(result) &&
        cause_in(result, CauseKind::contraction) != nullptr)
      append_once(evaluations, result.behaviour);
  }
  if (evaluations.empty()) return "";
  return fmt::format("The compiler turns a*b+c*d into {}{}.", join(evaluations, " or "),
                     evaluations.size() > 1
                         ? ", depending on the code around it, so an unrelated edit can change the bits"
                         : "");
}

std::string widest_flag_set(const SurveyResults& results) {
  std::map<std::string, Strings> effects;
  for (const Result& result : results) {
    if (is_flag_cell(result) && result.flag_set != "default")
      append_each_once(effects[result.flag_set], cause_phrases(result));
  }
  const auto widest =
      std::ranges::max_element(effects, {}, [](const auto& set) { return set.second.size(); });
  if (widest == effects.end() || widest->second.size() < 2) return "";
  return fmt::format("The flag set {} changes results in {} ways: {}.", widest->first, widest->second.size(),
                     join(widest->second, ", "));
}

std::string varying_routines(const SurveyResults& results) {
  Strings ids;
  for (const Result& result : results) {
    if (result.distinct > 1U) append_once(ids, result.id);
  }
  if (ids.empty()) return "";
  return fmt::format(
      "Some sparse products give different bits {}: {}.",
      results.front().target == "cpu" ? "when their threads run in another order" : "from run to run",
      join(ids, ", "));
}

}  // namespace

Strings surprises_in(const SurveyResults& results) {
  Strings found;
  for (const auto look :
       {failures, fusion, varying_routines, nan_in_min, folded_constants, nan_to_integer, widest_flag_set})
    found.push_back(look(results));
  std::erase(found, "");
  return found;
}

}  // namespace lastbit
