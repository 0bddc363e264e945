// Names the rule that a cast follows, and what it does where rules are silent.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "probes/casts/casts.h"
#include "probes/cells/problem.h"
#include "probes/kernels/cast_cells.h"

namespace lastbit {
namespace {

bool is_nan_input(const Sample& sample) { return sample.inputs[0].is_nan(); }

// The value that all the chosen samples' cells give; empty if there are no such samples.
template <class Predicate>
std::string common_result(const Samples& samples, Predicate chosen) {
  Strings results;
  for (const Sample& sample : samples) {
    if (!chosen(sample)) continue;
    const kernels::Outcome outcome = kernels::outcome_of(sample.cell);
    const bool is_one_value = sample.count == 1 || outcome < kernels::Outcome::opposite_sign;
    append_once(results, is_one_value ? bits_text(sample.got) : "other values");
  }
  return join(results, " or ");
}

std::string nan_clause(const Samples& samples) {
  unsigned rules = ~0U;
  const Sample* example = nullptr;
  for (const Sample& sample : samples) {
    if (!is_nan_input(sample) || !sample.got.is_nan()) continue;
    rules &= kernels::payload_rules_of(sample.cell);
    if (example == nullptr) example = &sample;
  }
  if (example == nullptr) {
    const std::string result = common_result(samples, is_nan_input);
    return result.empty() ? "" : "NaN gives " + result;
  }
  // The rules are in the order of payload_rules() in cast_cells.h.
  const int rule = std::countr_zero(rules);
  const Value positive{example->got.format, example->got.bits & ~example->got.format->sign_bit()};
  if (rule <= 2) return "NaN gives " + bits_text(example->got);
  if (rule <= 4) return "NaN gives " + bits_text(positive) + " with its sign";
  if (rule == 5) return "NaN keeps its sign and payload, quieted";
  if (rule == 6) return "NaN keeps its sign and payload, unquieted";
  return fmt::format("NaN {} gives {}, by no known rule", bits_text(example->inputs[0]),
                     bits_text(example->got));
}

std::string range_clause(const Samples& samples) {
  const auto outside = [](const Sample& sample) { return sample.out_of_range && !is_nan_input(sample); };
  if (inputs_where(samples, outside) == 0) return "";
  if (inputs_where(samples, [&](const Sample& s) { return outside(s) && !s.right; }) == 0) return "saturates";
  const auto side = [&](bool negative) {
    return common_result(
        samples, [&](const Sample& s) { return outside(s) && s.inputs[0].is_negative() == negative; });
  };
  if (side(false) == side(true) || side(true).empty()) return "out of range gives " + side(false);
  if (side(false).empty()) return "below the range gives " + side(true);
  return fmt::format("above the range gives {}, below it {}", side(false), side(true));
}

bool follows(const CastRule& asked, const CastRule& other, const Samples& samples) {
  // Under a directed mode, cells do not pin down where the intermediate format itself overflows.
  if (other.through != nullptr && !name_of(other.rounding).is_nearest) return false;
  return std::ranges::all_of(samples, [&](const Sample& sample) {
    if (is_nan_input(sample)) return true;
    if (other == asked) return sample.right || !left_open(asked, sample).empty();
    const Rounded expected = evaluate(other, sample.inputs[0]);
    return acceptable(sample.got, expected.value) || (other.to->is_integer() && expected.out_of_range);
  });
}

Behaviour clean_behaviour_of(const CastRule& rule, const Samples& samples) {
  const bool loses_nans = std::ranges::any_of(samples, [&](const Sample& sample) {
    return is_nan_input(sample) && !sample.right && left_open(rule, sample).empty();
  });
  CastRule plain = rule;
  if (rule.to->is_integer()) plain.overflow = Overflow::ieee;
  std::vector<CastRule> candidates{rule};
  if (!follows(rule, rule, samples)) candidates = variations(plain);
  const auto found =
      std::ranges::find_if(candidates, [&](const CastRule& other) { return follows(rule, other, samples); });
  if (found == candidates.end() || (loses_nans && *found == rule)) return {};
  if (loses_nans) return {describe(*found) + ", except that it loses NaNs"};

  Strings clauses{describe(*found)};
  if (rule.to->is_integer()) {
    Samples under_found;
    for (const Sample& sample : samples) under_found.push_back(judged(*found, sample));
    clauses.push_back(range_clause(under_found));
  } else if (*found == rule &&
             inputs_where(samples, [](const Sample& s) { return !s.right && !is_nan_input(s); }) != 0) {
    clauses.push_back(range_clause(samples));
  } else if (!rule.to->has_infinity() || found->overflow == Overflow::saturate) {
    const std::string result = common_result(
        samples, [&](const Sample& s) { return s.inputs[0].is_infinite() && !s.inputs[0].is_negative(); });
    if (!result.empty()) clauses.push_back("infinity gives " + result);
  }
  clauses.push_back(nan_clause(samples));
  std::erase(clauses, "");
  return clauses;
}

}  // namespace

Samples with_unused_bits_clear(const CastRule& rule, Samples samples) {
  const std::uint64_t unused = unused_bits(*rule.to);
  const kernels::Problem problem = problem_of(rule);
  for (Sample& sample : samples) {
    if ((sample.got.bits & unused) == 0 || sample.right) continue;
    sample.got.bits &= ~unused;
    sample.cell = cell_of(problem, {sample.inputs[0].bits}, sample.got.bits);
    sample = judged(rule, sample);
  }
  return samples;
}

std::string unused_bits_text(const Format& format) {
  return fmt::format("the {} {} bits", format.padding != 0 ? "low" : "high",
                     std::popcount(unused_bits(format)));
}

Behaviour behaviour_of(const CastRule& rule, const Samples& samples) {
  const Samples clean = with_unused_bits_clear(rule, samples);
  Behaviour behaviour = clean_behaviour_of(rule, clean);
  if (!behaviour.empty() && !std::ranges::equal(samples, clean, {}, &Sample::got, &Sample::got)) {
    behaviour.front() += fmt::format(", except that {} are not cleared", unused_bits_text(*rule.to));
  }
  return behaviour;
}

}  // namespace lastbit
