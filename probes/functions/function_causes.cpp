#include "probes/functions/function_causes.h"

#include <fmt/core.h>

#include <algorithm>

#include "causes/liberties.h"
#include "probes/problem.h"
#include "semantics/cast_rule.h"

namespace lastbit {
namespace {

using Values = std::vector<Value>;

// Another way to compute the rule.
struct Suspect {
  CauseKind kind;
  std::string detail;
  std::function<Value(const Values&)> result;
};

Value converted(Value value, const Format& to, const FunctionRule& rule = {}) {
  return evaluate(CastRule{value.format, &to, rule.rounding, rule.overflow}, value).value;
}

std::vector<Suspect> suspects_for(const FunctionRule& rule) {
  std::vector<Suspect> all;
  const auto by = [rule](const char* name, const Values& operands) {
    FunctionRule other = rule;
    other.function = find_swept_function(name);
    return evaluate(other, operands);
  };
  for (const RoundingName& mode : rounding_names) {
    FunctionRule other = rule;
    other.rounding = mode.mode;
    all.push_back({CauseKind::rounding_mode, fmt::format("it rounds {}", mode.words),
                   [other](const Values& x) { return evaluate(other, x); }});
  }
  for (const Format* wider : {&formats::f32, &formats::f64, &formats::f16, &formats::bf16}) {
    if (wider->precision() <= rule.format->precision()) continue;
    all.push_back({CauseKind::double_rounding,
                   fmt::format("the result is rounded twice, first to {}", wider->name),
                   [rule, wider](Values x) {
                     for (Value& operand : x) operand = converted(operand, *wider);
                     return converted(evaluate({rule.function, wider}, x), *rule.format, rule);
                   }});
  }
  if (rule.is("fma")) {
    all.push_back({CauseKind::contraction, "it is not fused: the product is rounded before the sum",
                   [by](const Values& x) { return by("add", {by("mul", {x[0], x[1]}), x[2]}); }});
  }
  if (rule.is("div")) {
    all.push_back({CauseKind::approximate_division, "it multiplies by a rounded reciprocal",
                   [by](const Values& x) { return by("mul", {x[0], by("rcp", {x[1]})}); }});
  }
  return all;
}

// A suspect must give the bits of the first miss, of the worst input in every binade, and of the plain edges.
std::optional<Suspect> matching_suspect(const FunctionRule& rule, const Measurement& first,
                                        const FunctionFindings& findings) {
  std::vector<Measurement> known{first};
  for (const auto& [from, one] : findings.errors.worst) known.push_back(one);
  std::ranges::copy(findings.edges, std::back_inserter(known));
  std::erase_if(known, [&](const Measurement& one) {
    return one.miss != first.miss && (one.miss > Miss::beyond || one.ulps.value_or(0) == 0);
  });
  for (const Suspect& suspect : suspects_for(rule)) {
    const auto matches = [&](const Measurement& one) {
      return acceptable({rule.format, one.got}, suspect.result(values_of(rule, one.operands)));
    };
    if (std::ranges::all_of(known, matches)) return suspect;
  }
  return std::nullopt;
}

Cause matched(CauseKind kind, std::string detail, std::string remedy) {
  return {.kind = kind,
          .proof = proof::unaudited(Basis::matched),
          .detail = std::move(detail),
          .remedy = std::move(remedy)};
}

std::string header_remedy(const FunctionRule& rule) {
  const bool is_in_header = rule.is_arithmetic() && !rule.is("sqrt") &&
                            rule.rounding == Rounding::nearest_even && rule.overflow == Overflow::ieee;
  return is_in_header ? fmt::format("use lastbit::{} from <lastbit/lastbit.h>", rule.function->name) : "";
}

Cause accuracy_cause(const FunctionRule& rule, const Measurement& first) {
  const std::string remedy = header_remedy(rule);
  const char* detail =
      first.miss == Miss::beyond ? "results are beyond the bound" : "results are not correctly rounded";
  if (rule.is("div") || rule.is("rcp")) return matched(CauseKind::approximate_division, detail, remedy);
  if (rule.function->may_be_approximate) return matched(CauseKind::approximate_function, detail, "");
  return {.detail = "results are wrong, and no other rounding mode or wider format gives them",
          .remedy = remedy};
}

std::string range_detail(const FunctionRule& rule, const Measurement& first) {
  const Value got{rule.format, first.got};
  if (std::ranges::any_of(values_of(rule, first.operands), &Value::is_infinite))
    return "an infinite operand gives a wrong result, or the range is wrong";
  return got.is_infinite() ? "results are infinite that should not be, or the reverse"
                           : "results that should overflow do not, or the reverse";
}

}  // namespace

Cause cause_of_miss(const FunctionRule& rule, const Measurement& first, const FunctionFindings& findings) {
  if (first.miss != Miss::unbounded) {
    if (const std::optional<Suspect> suspect = matching_suspect(rule, first, findings))
      return matched(suspect->kind, suspect->detail, header_remedy(rule));
  }
  switch (first.miss) {
    case Miss::flushed:
      return matched(
          CauseKind::flush_to_zero, "subnormal operands or results are taken for zero",
          remedy_for(CauseKind::flush_to_zero) + "; if no flag does it, the function lacks a path for them");
    case Miss::nan:
      return matched(CauseKind::nan_handling,
                     "a number comes where a NaN should, or a NaN where a number should", "");
    case Miss::overflow: return matched(CauseKind::overflow, range_detail(rule, first), "");
    case Miss::zero_sign: return matched(CauseKind::signed_zero, "a zero has the wrong sign", "");
    default: return accuracy_cause(rule, first);
  }
}

std::string nan_rule_of(const FunctionRule& rule, const std::vector<Measurement>& edges) {
  std::vector<std::pair<Values, Value>> cases;  // The NaNs among the operands, and the result.
  for (const Measurement& one : edges) {
    Values nans = values_of(rule, one.operands);
    std::erase_if(nans, [](Value value) { return !value.is_nan(); });
    if (const Value got{rule.format, one.got}; !nans.empty() && got.is_nan()) cases.emplace_back(nans, got);
  }
  const auto always = [&](auto holds) {
    return std::ranges::all_of(cases, [&](const auto& own) { return holds(own.first, own.second); });
  };
  if (cases.empty()) return "";
  if (always([&](const Values&, Value got) { return got == cases.front().second; }))
    return "every NaN becomes " + bits_text(cases.front().second);
  const auto same_payload = [&](Value x, Value y) {
    return (x.magnitude() | rule.format->quiet_bit()) == (y.magnitude() | rule.format->quiet_bit());
  };
  const auto first_signalling = [](const Values& nans) {
    const auto found = std::ranges::find_if(nans, &Value::is_signalling);
    return found == nans.end() ? nans.front() : *found;
  };
  std::string text = "NaN payloads follow no one operand";
  if (always([&](const Values& nans, Value got) { return same_payload(got, nans.front()); })) {
    text = rule.function->arity == 1 ? "a NaN keeps its payload" : "the first NaN's payload is kept";
  } else if (always([&](const Values& nans, Value got) { return same_payload(got, nans.back()); })) {
    text = "the last NaN's payload is kept";
  } else if (always(
                 [&](const Values& nans, Value got) { return same_payload(got, first_signalling(nans)); })) {
    text = "the first signalling NaN's payload is kept, or else the first NaN's";
  } else if (always([&](const Values& nans, Value got) {
               return std::ranges::any_of(nans, [&](Value nan) { return same_payload(got, nan); });
             })) {
    text = "one NaN operand's payload is kept";
  }
  return always([](const Values&, Value got) { return !got.is_signalling(); })
             ? text
             : text + "; a signalling NaN is not quieted";
}

}  // namespace lastbit
