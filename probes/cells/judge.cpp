#include "probes/cells/cell_family.h"

#include <fmt/core.h>

#include <algorithm>

#include "probes/catalogue/catalogue.h"

namespace lastbit {
namespace {

bool is_in(Situation situation, const Sample& sample, CauseKind kind) {
  const auto any = [&](bool (Value::*test)() const) { return std::ranges::any_of(sample.inputs, test); };
  switch (situation) {
    case Situation::nan: return any(&Value::is_nan) && kind != CauseKind::flush_to_zero;
    case Situation::signalling: return any(&Value::is_signalling) && kind != CauseKind::flush_to_zero;
    case Situation::infinite: return any(&Value::is_infinite) || sample.expected.is_infinite();
    case Situation::zero_sign: return sample.got.is_zero() && sample.expected.is_zero();
    case Situation::double_rounding: return kind == CauseKind::double_rounding;
    case Situation::subnormal:
      return kind == CauseKind::flush_to_zero || any(&Value::is_subnormal) ||
             (sample.expected.is_subnormal() && sample.got.is_zero());
    default: return false;
  }
}

std::string allowance(const Specification& specification, const Sample& sample, CauseKind kind,
                      const std::vector<Permit>& permits) {
  if (std::string open = cell_family_of(specification).why_open(specification, sample); !open.empty())
    return open;
  for (const Permit& permit : permits) {
    if (is_in(permit.situation, sample, kind)) return permit.reason;
  }
  return "";
}

// The remedy, and the function of our header that does it right, if there is one.
std::string with_header(const std::string& remedy, const Specification& specification) {
  const auto found = std::ranges::find_if(catalogue(), [&](const Probe& probe) {
    return probe.specification == specification && probe.subject.starts_with("lastbit::");
  });
  if (found == catalogue().end()) return remedy;
  return fmt::format("{}{}use {} from <{}>", remedy, remedy.empty() ? "" : ". Or ",
                     found->expression.substr(0, found->expression.find('(')), arithmetic_header);
}

std::vector<Cause> group_causes(const Specification& specification, const Samples& samples,
                                const std::vector<Diagnosis>& diagnoses, const std::vector<Permit>& permits) {
  struct Group {
    std::string fault;
    Strings phrases;
    Cause cause;
  };
  std::vector<Group> groups;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const Sample& sample = samples[i];
    if (sample.right) continue;
    const Diagnosis& diagnosis = diagnoses[i];
    const std::string allowed_by = allowance(specification, sample, diagnosis.kind, permits);
    auto group = std::ranges::find_if(groups, [&](const Group& other) {
      return other.cause.kind == diagnosis.kind && other.fault == diagnosis.fault &&
             other.cause.allowed_by == allowed_by;
    });
    if (group == groups.end()) {
      // The header mends every cause, so only the first offers it beside a remedy of its own.
      const bool is_offered =
          !diagnosis.remedy.empty() &&
          std::ranges::any_of(groups, [](const Group& other) { return other.cause.allowed_by.empty(); });
      const std::string remedy = is_offered ? diagnosis.remedy : with_header(diagnosis.remedy, specification);
      Cause cause{.kind = diagnosis.kind,
                  .remedy = allowed_by.empty() ? remedy : "",
                  .allowed_by = allowed_by,
                  .witness = make_witness(sample.inputs, sample.got, sample.expected)};
      group = groups.insert(groups.end(), {diagnosis.fault, {}, cause});
    }
    group->cause.count = group->cause.count.value_or(0) + sample.count;
    append_once(group->phrases, diagnosis.phrase);
  }
  std::vector<Cause> causes;
  for (Group& group : groups) {
    group.cause.detail = join(group.phrases, "; ");
    // Each of them is wrong, and a diagnosis names a kind only for the cells that bear it out.
    const std::uint64_t shown = group.cause.count.value_or(0);
    if (group.cause.kind != CauseKind::unknown) group.cause.proof = proof::Prediction{shown, shown, 0};
    causes.push_back(group.cause);
  }
  return causes;
}

std::string summary_of(const Result& result) {
  const bool exhaustive = result.exhaustive.value_or(false);
  const std::string inputs =
      count_text(result.checked.value_or(0)) + (exhaustive ? " inputs" : " sampled inputs");
  if (result.causes.empty()) return fmt::format("Right on {}{}.", exhaustive ? "all " : "", inputs);
  std::uint64_t allowed = 0;
  for (const Cause& cause : result.causes) allowed += cause.allowed_by.empty() ? 0 : cause.count.value_or(0);
  const std::uint64_t wrong = result.mismatches.value_or(0) - allowed;
  if (wrong == 0)
    return fmt::format("Differs from the reference on {} of {}, which is allowed.", with_commas(allowed),
                       inputs);
  return fmt::format(
      "Wrong on {} of {}.{}", with_commas(wrong), inputs,
      allowed == 0 ? ""
                   : fmt::format(" It differs on {} more, where that is allowed.", with_commas(allowed)));
}

}  // namespace

void judge_samples(Result& result, const Specification& specification, const Samples& samples,
                   const Samples& context, const std::vector<Permit>& permits) {
  result.checked = inputs_where(samples, [](const Sample&) { return true; });
  result.mismatches = inputs_where(samples, [](const Sample& sample) { return !sample.right; });
  Samples all = samples;
  all.insert(all.end(), context.begin(), context.end());
  const auto [behaviour, diagnoses] = cell_family_of(specification).findings(specification, samples, all);
  result.behaviour = join(behaviour, "; ");
  result.verdict = Verdict::pass;
  if (result.mismatches != 0) result.causes = group_causes(specification, samples, diagnoses, permits);
  for (Cause& cause : result.causes) {
    if (cause.allowed_by.empty() && cause.kind == CauseKind::flush_to_zero)
      cause.remedy = flush_remedy(result, cause.remedy);
    result.verdict = std::max(result.verdict, cause.allowed_by.empty() ? Verdict::fail : Verdict::allowed);
    if (cause.witness) result.witnesses.push_back(*cause.witness);
  }
  result.summary = summary_of(result);
}

}  // namespace lastbit
