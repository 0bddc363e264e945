#include "probes/functions/function_verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lastbit {
namespace {

Witness witness_of(const FunctionRule& rule, const Measurement& one) {
  Witness witness =
      make_witness(values_of(rule, one.operands), {rule.format, one.got}, {rule.format, one.expected});
  if (one.got != one.expected && one.ulps.value_or(0) > 0)
    witness.text += fmt::format("; the error is {} ULP", ulps_text(one.ulps.value_or(0)));
  return witness;
}

std::optional<Situation> situation_of(const FunctionRule& rule, Miss miss, CauseKind kind) {
  if (kind == CauseKind::double_rounding) return Situation::double_rounding;
  switch (miss) {
    case Miss::flushed: return Situation::subnormal;
    case Miss::nan: return Situation::nan;
    case Miss::overflow: return Situation::infinite;
    case Miss::zero_sign: return Situation::zero_sign;
    default:
      return rule.is("fma") && kind == CauseKind::contraction ? std::optional(Situation::approximate_function)
                                                              : std::nullopt;
  }
}

// An approximation that is permitted need not get its special values right either.
std::string allowance(const FunctionRule& rule, Miss miss, CauseKind kind,
                      const std::vector<Permit>& permits) {
  std::optional<Situation> approximate;
  if (rule.function->may_be_approximate) approximate = Situation::approximate_function;
  if (rule.is("div") || rule.is("rcp")) approximate = Situation::approximate_division;
  if (rule.is("sqrt")) approximate = Situation::approximate_root;
  for (const std::optional<Situation> situation : {situation_of(rule, miss, kind), approximate}) {
    const auto permit =
        std::ranges::find_if(permits, [&](const Permit& own) { return own.situation == situation; });
    if (permit != permits.end()) return permit->reason;
  }
  return "";
}

std::string share_text(const Errors& errors) {
  const std::uint64_t inexact = errors.inexact();
  const double percent = 100 * (1 - (static_cast<double>(inexact) / static_cast<double>(errors.checked)));
  if (percent > 99.99)
    return fmt::format("all but {} of the results are correctly rounded", with_commas(inexact));
  return fmt::format("{:.2f}% of the results are correctly rounded", percent);
}

std::string summary_of(const Result& result, const Errors& errors, std::uint64_t wrong) {
  const bool exhaustive = result.exhaustive.value_or(false);
  const std::string inputs = count_text(errors.checked) + (exhaustive ? " inputs" : " sampled inputs");
  const char* all = exhaustive ? "all " : "";
  const auto& function = result.as<FunctionDetails>();
  if (function.correctly_rounded == 1.0) return fmt::format("Correctly rounded on {}{}.", all, inputs);
  std::string lead = fmt::format("Within its error bound on {}{}", all, inputs);
  std::string ending = ", and " + share_text(errors);
  if (wrong > 0) {
    lead = fmt::format("Wrong on {} of {}", with_commas(wrong), inputs);
  } else if (!result.causes.empty()) {
    lead = fmt::format("Not correctly rounded on {} of {}, which is allowed",
                       with_commas(result.mismatches.value_or(0)), inputs);
    if (result.mismatches == errors.inexact()) ending.clear();
  }
  return fmt::format("{}. The largest {}error is {} ULP{}{}.", lead,
                     errors.count(Miss::nan) + errors.count(Miss::overflow) == 0 ? "" : "finite ",
                     ulps_text(function.max_ulp),
                     function.max_ulp < 1e5
                         ? fmt::format(" ({} ULP from the correctly rounded value)", errors.max_steps)
                         : "",
                     ending);
}

// One cause may show in several kinds of miss. Each keeps its own witness.
void add_faults(Result& result, std::vector<FunctionFault> faults) {
  std::ranges::sort(faults, {}, [](const FunctionFault& fault) { return order_of(fault.least); });
  result.verdict = Verdict::pass;
  std::vector<Strings> details;
  for (const FunctionFault& fault : faults) {
    const Cause& cause = fault.cause;
    result.verdict = std::max(result.verdict, cause.allowed_by.empty() ? Verdict::fail : Verdict::allowed);
    result.witnesses.push_back(cause.witness.value());
    const auto same = std::ranges::find_if(result.causes, [&](const Cause& other) {
      return other.kind == cause.kind && other.allowed_by == cause.allowed_by;
    });
    if (same == result.causes.end()) {
      result.causes.push_back(cause);
      details.push_back({cause.detail});
      continue;
    }
    same->count = same->count && cause.count ? std::optional(*same->count + *cause.count) : std::nullopt;
    Strings& own = details[same - result.causes.begin()];
    append_once(own, cause.detail);
    same->detail = join(own, "; ");
  }
}

void add_details(Result& result, const FunctionRule& rule, const FunctionFindings& findings) {
  auto& function = result.edit<FunctionDetails>();
  if (rule.is_arithmetic() && function.correctly_rounded == 1.0) return;
  for (const auto& [from, one] : findings.errors.worst) {
    const double ulps = one.ulps.value_or(0);
    if (ulps >= 0.00005)
      function.binades.push_back(
          {bits_text({rule.format, from}), ulps > 1e9 ? ulps : std::round(ulps * 1e4) / 1e4});
  }
  const std::vector<std::uint64_t> specials = special_values(*rule.format);
  for (const Measurement& one : findings.edges) {
    if (rule.function->arity == 1 && std::ranges::binary_search(specials, one.operands.a))
      function.specials.push_back(witness_of(rule, one));
  }
}

}  // namespace

void add_measures(Result& result, const FunctionRule& rule, const Errors& errors) {
  const std::uint64_t inexact = errors.inexact();
  auto& function = result.edit<FunctionDetails>();
  function.correctly_rounded =
      static_cast<double>(errors.checked - inexact) / static_cast<double>(errors.checked);
  function.max_steps = errors.max_steps;
  if (const std::optional<Measurement>& one = errors.largest[0]) function.max_abs_error = one->sizes[0];
  if (const std::optional<Measurement>& one = errors.largest[1]) function.max_rel_error = one->sizes[1];
  for (const auto& [from, one] : errors.worst) {
    if (one.ulps < function.max_ulp) continue;
    function.max_ulp = one.ulps.value_or(0);
    function.worst = witness_of(rule, one);
  }
}

void judge(Result& result, const FunctionRule& rule, const Promise& promise, const FunctionFindings& findings,
           const std::vector<Permit>& permits) {
  if (!findings.doubt.empty()) {
    result.exhaustive = false;
    result.verdict = Verdict::inconclusive;
    result.summary = findings.doubt;
    return;
  }
  const Errors& errors = findings.errors;
  const bool has_edges = result.exhaustive.value_or(false) || result.inputs == "edges";
  std::vector<FunctionFault> faults;
  std::uint64_t wrong = 0;
  result.mismatches = 0;
  for (const std::optional<Measurement>& first : errors.first) {
    if (!first || first->miss == Miss::within) continue;
    bool is_allowed = true;
    for (FunctionFault& fault : faults_of(rule, first->miss, findings, has_edges)) {
      Cause& cause = fault.cause;
      cause.witness = witness_of(rule, fault.least);
      cause.allowed_by = first->miss == Miss::unbounded ? promise.open_text
                                                        : allowance(rule, first->miss, cause.kind, permits);
      if (!cause.allowed_by.empty()) cause.remedy.clear();
      if (cause.allowed_by.empty() && cause.kind == CauseKind::flush_to_zero)
        cause.remedy = flush_remedy(result, cause.remedy);
      is_allowed = is_allowed && !cause.allowed_by.empty();
      faults.push_back(fault);
    }
    *result.mismatches += errors.count(first->miss);
    wrong += is_allowed ? 0 : errors.count(first->miss);
  }
  add_faults(result, faults);
  result.checked = errors.checked;
  result.edit<FunctionDetails>().by_mpfr = findings.by_mpfr;
  result.edit<FunctionDetails>().bound = promise.text;
  result.behaviour = nan_rule_of(rule, findings.edges);
  add_measures(result, rule, errors);
  add_details(result, rule, findings);
  result.summary = summary_of(result, errors, wrong);
}

}  // namespace lastbit
