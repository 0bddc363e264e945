#include "probes/functions/function_verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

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
    all.push_back({CauseKind::contraction, "it is not an FMA: the product is rounded before the sum",
                   [by](const Values& x) { return by("add", {by("mul", {x[0], x[1]}), x[2]}); }});
  }
  if (rule.is("div")) {
    all.push_back({CauseKind::approximate_division, "it multiplies by a rounded reciprocal",
                   [by](const Values& x) { return by("mul", {x[0], by("rcp", {x[1]})}); }});
  }
  return all;
}

std::string header_remedy(const FunctionRule& rule) {
  const bool is_in_header = rule.is_arithmetic() && !rule.is("sqrt") &&
                            rule.rounding == Rounding::nearest_even && rule.overflow == Overflow::ieee;
  return is_in_header ? fmt::format("use lastbit::{} from <lastbit/lastbit.h>", rule.function->name) : "";
}

// Every input that the findings keep, each once and in order.
std::vector<Measurement> kept_inputs(const FunctionFindings& findings, bool with_edges) {
  std::vector<Measurement> known = findings.errors.notable();
  if (with_edges) std::ranges::copy(findings.edges, std::back_inserter(known));
  std::ranges::stable_sort(known, {}, order_of);
  known.erase(std::ranges::unique(known, {}, order_of).begin(), known.end());
  return known;
}

// A suspect must give the bits of the first miss, of the worst input in every binade, and of the plain edges.
std::optional<Cause> matching_suspect(const FunctionRule& rule, Miss miss, const FunctionFindings& findings) {
  std::vector<Measurement> known = kept_inputs(findings, true);
  std::erase_if(known, [&](const Measurement& one) {
    return one.miss != miss && (one.miss > Miss::beyond || one.ulps.value_or(0) == 0);
  });
  const auto predicted_by = [&](const auto& result) -> std::uint64_t {
    return std::ranges::count_if(
        known, [&](const Measurement& one) { return acceptable({rule.format, one.got}, result(one)); });
  };
  const std::uint64_t plainly =
      predicted_by([&](const Measurement& one) { return Value{rule.format, one.expected}; });
  for (const Suspect& suspect : suspects_for(rule)) {
    const std::uint64_t predicted =
        predicted_by([&](const Measurement& one) { return suspect.result(values_of(rule, one.operands)); });
    Cause cause{.kind = suspect.kind,
                .proof = proof::Prediction{known.size(), predicted, plainly},
                .detail = suspect.detail,
                .remedy = header_remedy(rule)};
    if (cause.basis()) return cause;
  }
  return std::nullopt;
}

// Names the cause of one wrong input, where what is known of the others singles one out.
class FunctionDiagnoser {
 public:
  FunctionDiagnoser(const FunctionRule& rule, const FunctionFindings& findings)
      : rule_(rule), has_many_inexact_(findings.errors.inexact() >= least_pattern) {
    const Format& format = *rule.format;
    std::uint64_t beyond = 0;
    std::uint64_t far = 0;
    for (const Measurement& one : kept_inputs(findings, true)) {
      const double size = expected_size(one);
      if (one.mechanism == Mechanism::cancellation) largest_cancelled_ = std::max(largest_cancelled_, size);
      // An exponential that is cut off just above the least normal number still counts as flushing.
      const bool is_cut_off =
          size < std::ldexp(8.0, format.emin()) && std::abs(number_of({&format, one.operands.a})) > 1;
      const bool is_small = size < std::ldexp(1.0, format.emin() + (format.bias / 2));
      if (one.miss == Miss::beyond && got_in(one).is_zero() && is_small && !is_cut_off)
        loses_normal_results_ = true;
      if (one.miss != Miss::beyond) continue;
      ++beyond;
      far += one.mechanism == Mechanism::none && !is_close(one) ? 1 : 0;
    }
    is_mostly_far_ = 2 * far > beyond;
    is_wrong_all_over_ = is_mostly_far_ && 4 * findings.errors.count(Miss::beyond) > findings.errors.checked;
  }

  [[nodiscard]] Cause of(const Measurement& one) const {
    if (is_wrong_all_over_ && one.miss != Miss::unbounded)
      return {.detail =
                  "results are far from the right ones on ordinary inputs; check that --as names the right "
                  "function"};
    // A subnormal that is taken for zero may go on to an invalid operation, as in 0 * inf.
    if (one.miss == Miss::flushed && one.mechanism == Mechanism::invalid) return flushed(one);
    if (const std::optional<Cause> cause = by_trial(one)) return *cause;
    switch (one.miss) {
      case Miss::flushed: return flushed(one);
      case Miss::nan: return with_nan(one);
      case Miss::overflow: return out_of_range(one);
      case Miss::zero_sign: return {.kind = CauseKind::signed_zero, .detail = "a zero has the wrong sign"};
      default: return inaccurate(one);
    }
  }

 private:
  static constexpr std::uint64_t least_pattern = 8;

  [[nodiscard]] Value got_in(const Measurement& one) const { return {rule_.format, one.got}; }
  [[nodiscard]] double expected_size(const Measurement& one) const {
    return std::abs(number_of({rule_.format, one.expected}));
  }

  [[nodiscard]] std::optional<Cause> by_trial(const Measurement& one) const {
    const Mechanism mechanism = one.mechanism;
    if (mechanism == Mechanism::overflow) {
      return Cause{.kind = CauseKind::overflow,
                   .detail =
                       "an intermediate value overflows to infinity: these inputs raise the overflow flag, "
                       "and the NaN, infinity or zero goes when rounding toward zero keeps that value finite",
                   .remedy = "handle large arguments separately, or scale them first"};
    }
    if (mechanism == Mechanism::invalid) {
      return Cause{.kind = CauseKind::invalid_operation,
                   .detail =
                       "it makes a NaN by an invalid operation, such as inf/inf, inf-inf or 0/0: these "
                       "inputs raise the invalid flag",
                   .remedy = "handle these inputs separately"};
    }
    // Where other inputs cancel with no underflow, an underflow beside it is not singled out. And where a
    // result of some size is lost in a rounding error, so is any smaller one.
    const bool vanishes =
        got_in(one).is_zero() && expected_size(one) > 0 && expected_size(one) <= largest_cancelled_;
    if ((mechanism != Mechanism::none && largest_cancelled_ > 0) || vanishes) {
      return Cause{.kind = CauseKind::cancellation,
                   .detail =
                       "leading digits cancel, and leave the rounding error of an intermediate value: in "
                       "other rounding modes the result moves by as much as it is wrong",
                   .remedy = "avoid the subtraction of nearly equal values, as expm1 and log1p do"};
    }
    if (mechanism != Mechanism::underflow) return std::nullopt;
    return Cause{.kind = CauseKind::underflow,
                 .detail =
                     "an intermediate value underflows: these inputs raise the underflow flag, and in "
                     "other rounding modes the result moves by as much as it is wrong",
                 .remedy = "scale small arguments first"};
  }

  [[nodiscard]] Cause flushed(const Measurement& one) const {
    if (loses_normal_results_)
      return {.detail = "tiny results are lost, and so are some above the subnormal range"};
    if (!is_flushed(rule_, values_of(rule_, one.operands), got_in(one))) return inaccurate(one);
    return {.kind = CauseKind::flush_to_zero,
            .detail = "subnormal operands or results are taken for zero",
            .remedy = "add a path for subnormal operands and results"};
  }

  [[nodiscard]] Cause with_nan(const Measurement& one) const {
    if (std::ranges::any_of(values_of(rule_, one.operands), &Value::is_nan))
      return {.kind = CauseKind::nan_handling, .detail = "a NaN operand gives the wrong result"};
    if (!got_in(one).is_nan())
      return {.kind = CauseKind::nan_handling,
              .detail = "a number comes where the result is undefined, and should be NaN"};
    return {.detail = "a NaN comes where a number should, and no operand is one"};
  }

  // An overflow is singled out only at the end of the range.
  [[nodiscard]] Cause out_of_range(const Measurement& one) const {
    const Values operands = values_of(rule_, one.operands);
    if (std::ranges::any_of(operands, &Value::is_infinite))
      return {.kind = CauseKind::overflow, .detail = "an infinite operand gives a wrong result"};
    const Real exact = exact_value(rule_, operands);
    if (mpfr_inf_p(exact.get()) != 0) return {.detail = "the result at a pole is wrong"};
    if (mpfr_zero_p(exact.get()) != 0 || mpfr_get_exp(exact.get()) < rule_.format->emax() - 1)
      return {.detail = "infinity comes where the result is far from the end of the range"};
    return {.kind = CauseKind::overflow,
            .detail = got_in(one).is_infinite() ? "results are infinite that should not be"
                                                : "results that should overflow do not"};
  }

  [[nodiscard]] bool is_close(const Measurement& one) const {
    const double error = std::abs(number_of(got_in(one)) - number_of({rule_.format, one.expected}));
    const bool is_normal = expected_size(one) >= std::ldexp(1.0, rule_.format->emin());
    return one.ulps.value_or(INFINITY) < (is_normal ? 2 : 1) || 8 * error <= expected_size(one);
  }

  // An approximation is close to the exact value, and is inexact on many inputs or only near ties.
  [[nodiscard]] Cause inaccurate(const Measurement& one) const {
    const bool divides = rule_.is("div") || rule_.is("rcp");
    const bool is_pattern = one.miss == Miss::unbounded ||
                            (!is_mostly_far_ && (has_many_inexact_ || one.ulps.value_or(INFINITY) < 0.6));
    if (!is_close(one) || !is_pattern || (!divides && !rule_.function->may_be_approximate))
      return {.detail = "results are wrong, and no other rounding mode or wider format gives them",
              .remedy = header_remedy(rule_)};
    return {.kind = divides ? CauseKind::approximate_division : CauseKind::approximate_function,
            .detail = one.miss == Miss::beyond ? "results are beyond the bound"
                                               : "results are not correctly rounded",
            .remedy = divides ? header_remedy(rule_) : ""};
  }

  const FunctionRule& rule_;
  bool has_many_inexact_;
  bool is_mostly_far_ = false;      // Of the results that are beyond the bound.
  bool is_wrong_all_over_ = false;  // Then no special input is singled out.
  double largest_cancelled_ = 0;    // Among the right results of inputs whose digits cancel.
  bool loses_normal_results_ = false;
};

bool is_approximation(const FunctionFault& fault) {
  return fault.cause.kind == CauseKind::approximate_function ||
         fault.cause.kind == CauseKind::approximate_division;
}

// Where nothing is promised of an approximation it may be far off, and that is no second fault.
void fold_into_approximation(std::vector<FunctionFault>& faults) {
  const auto stray = std::ranges::find(faults, CauseKind::unknown,
                                       [](const FunctionFault& fault) { return fault.cause.kind; });
  const auto approximation = std::ranges::find_if(faults, is_approximation);
  if (stray == faults.end() || approximation == faults.end()) return;
  approximation->cause.count = approximation->cause.count.value_or(0) + stray->cause.count.value_or(0);
  if (stray < approximation) approximation->least = stray->least;
  faults.erase(stray);
}

}  // namespace

std::vector<FunctionFault> faults_of(const FunctionRule& rule, Miss miss, const FunctionFindings& findings,
                                     bool has_edges) {
  std::vector<Measurement> known = kept_inputs(findings, has_edges);
  std::erase_if(known, [&](const Measurement& one) { return one.miss != miss; });
  const std::uint64_t count = findings.errors.count(miss);
  if (std::optional<Cause> cause =
          miss == Miss::unbounded ? std::nullopt : matching_suspect(rule, miss, findings)) {
    cause->count = count;
    return {{known.front(), *cause}};
  }
  const FunctionDiagnoser diagnoser(rule, findings);
  std::vector<FunctionFault> faults;
  for (const Measurement& one : known) {
    const Cause cause = diagnoser.of(one);
    auto fault =
        std::ranges::find(faults, cause.kind, [](const FunctionFault& own) { return own.cause.kind; });
    if (fault == faults.end()) fault = faults.insert(fault, {one, cause});
    const std::uint64_t shown = fault->cause.count.value_or(0) + 1;
    fault->cause.count = shown;
    // Each of them is wrong, and the diagnoser names a kind only where the input bears it out.
    if (cause.kind != CauseKind::unknown) fault->cause.proof = proof::Prediction{shown, shown, 0};
  }
  if (miss == Miss::unbounded) fold_into_approximation(faults);
  for (FunctionFault& fault : faults) {
    if (known.size() != count) fault.cause.count = faults.size() == 1 ? std::optional(count) : std::nullopt;
  }
  return faults;
}

}  // namespace lastbit
