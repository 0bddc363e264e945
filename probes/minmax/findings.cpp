// Names the family, payload rule and order of zeros that a min or max follows, and the causes of its faults.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "probes/kernels/minmax_cells.h"
#include "probes/minmax/minmax.h"

namespace lastbit {
namespace {

int nan_count(const Sample& sample) {
  return static_cast<int>(std::ranges::count_if(sample.inputs, &Value::is_nan));
}
bool has_signalling(const Sample& sample) {
  return std::ranges::any_of(sample.inputs, &Value::is_signalling);
}
bool has_opposite_zeros(const Sample& sample) {
  return std::ranges::all_of(sample.inputs, &Value::is_zero) && sample.inputs[0] != sample.inputs[1];
}

template <class Predicate>
Samples those(Samples samples, Predicate keep) {
  std::erase_if(samples, [&](const Sample& sample) { return !keep(sample); });
  return samples;
}

struct Choice {
  enum class By : std::uint8_t { place, being_nan, signalling };
  By by;
  const char* words;
  bool (*picks_first)(Value a, Value b);
};

constexpr auto choices = std::to_array<Choice>({
    {Choice::By::place, "the first operand", [](Value, Value) { return true; }},
    {Choice::By::place, "the second operand", [](Value, Value) { return false; }},
    {Choice::By::being_nan, "the number", [](Value a, Value) { return !a.is_nan(); }},
    {Choice::By::being_nan, "the NaN", [](Value a, Value) { return a.is_nan(); }},
    {Choice::By::signalling, "a signalling one, else the first",
     [](Value a, Value b) { return a.is_signalling() || !b.is_signalling(); }},
    {Choice::By::signalling, "a signalling one, else the second",
     [](Value a, Value b) { return a.is_signalling() && !b.is_signalling(); }},
    {Choice::By::signalling, "a quiet one, else the first",
     [](Value a, Value b) { return !a.is_signalling() || b.is_signalling(); }},
    {Choice::By::signalling, "the first if it signals, else the second",
     [](Value a, Value) { return a.is_signalling(); }},
});

constexpr const Choice* first_operand = &choices[0];
constexpr const Choice* the_number = &choices[2];

// What all the samples return.
struct CommonChoice {
  std::string words;               // Empty if no one rule says.
  const Choice* choice = nullptr;  // Null also for one fixed NaN.
  bool is_quieted = false;

  [[nodiscard]] bool goes_by(Choice::By by) const { return choice != nullptr && choice->by == by; }
};

CommonChoice common_choice(const Samples& samples) {
  const auto all = [&](auto holds) { return std::ranges::all_of(samples, holds); };
  if (all([&](const Sample& s) { return kernels::is_fixed_nan(s.cell) && s.got == samples.front().got; })) {
    return {bits_text(samples.front().got)};
  }
  for (const bool quieted : {false, true}) {
    for (const Choice& choice : choices) {
      const bool fits = all([&](const Sample& sample) {
        Value picked = sample.inputs[choice.picks_first(sample.inputs[0], sample.inputs[1]) ? 0 : 1];
        if (quieted && picked.is_nan()) picked.bits |= picked.format->quiet_bit();
        return picked == sample.got;
      });
      if (fits) return {std::string(choice.words) + (quieted ? " quieted" : ""), &choice, quieted};
    }
  }
  return {};
}

std::string choice_or_mixed(const Samples& samples) {
  std::string choice = common_choice(samples).words;
  if (!choice.empty()) return choice;
  return std::ranges::all_of(samples, [](const Sample& s) { return s.got.is_nan(); })
             ? "a NaN by no known rule"
             : "mixed results";
}

Strings nan_clauses(const Samples& samples, bool has_family) {
  const Samples any = those(samples, [](const Sample& s) { return nan_count(s) > 0; });
  const Samples one = those(any, [](const Sample& s) { return nan_count(s) == 1; });
  const Samples two = those(any, [](const Sample& s) { return nan_count(s) == 2; });
  if (any.empty()) return {};
  if (!one.empty() && !two.empty()) {
    const CommonChoice common = common_choice(any);
    if (!common.words.empty() && !common.goes_by(Choice::By::being_nan))
      return {"any NaN gives " + common.words};
  }
  Strings clauses;
  const auto add = [&](const char* who, const Samples& some) {
    // A family's name already says when the number wins.
    if (!some.empty() && (!has_family || common_choice(some).choice != the_number))
      clauses.push_back(who + choice_or_mixed(some));
  };
  if (one.empty() || !common_choice(one).words.empty()) {
    add("one NaN gives ", one);
  } else {
    add("a quiet NaN gives ", those(one, [](const Sample& s) { return !has_signalling(s); }));
    add("a signalling NaN gives ", those(one, has_signalling));
  }
  add("two NaNs give ", two);
  return clauses;
}

std::string zeros_clause(const MinMaxRule& rule, const Samples& samples) {
  const Samples zeros = those(samples, has_opposite_zeros);
  if (zeros.empty()) return "";
  for (const bool negative : {false, true}) {
    if (std::ranges::all_of(zeros, [&](const Sample& s) { return s.got == zero(*rule.format, negative); })) {
      return negative != rule.is_max ? "-0 < +0" : "+0 < -0";
    }
  }
  return "two zeros give " + choice_or_mixed(zeros);
}

bool follows(const MinMaxRule& rule, const Samples& samples) {
  return std::ranges::all_of(
      samples, [&](const Sample& s) { return acceptable(rule, s.inputs[0], s.inputs[1], s.got); });
}

// The result of comparing with subnormals taken as zero: a zero, or either of two operands that both count as
// one.
bool looks_flushed(const Sample& sample) {
  const auto is_small = [](Value value) { return value.is_zero() || value.is_subnormal(); };
  if (!std::ranges::any_of(sample.inputs, &Value::is_subnormal) || !is_small(sample.expected)) return false;
  const bool picked = sample.got == sample.inputs[0] || sample.got == sample.inputs[1];
  return sample.got.is_zero() || (picked && std::ranges::all_of(sample.inputs, is_small));
}

// Whether the function orders all, or nearly all, ordinary numbers correctly.
bool compares_numbers(const Samples& samples) {
  const auto is_plain = [](const Sample& s) {
    return nan_count(s) == 0 && !std::ranges::any_of(s.inputs, &Value::is_subnormal) &&
           !has_opposite_zeros(s);
  };
  return 16 * inputs_where(samples, [&](const Sample& s) { return is_plain(s) && !s.right; }) <=
         inputs_where(samples, is_plain);
}

// Flushing shows among positive operands too, where a wrong order of negative ones does not.
bool flushes_operands(const Samples& samples) {
  return compares_numbers(samples) && std::ranges::any_of(samples, [](const Sample& s) {
           return !s.right && looks_flushed(s) && std::ranges::none_of(s.inputs, &Value::is_negative);
         });
}

// The samples as a function that flushes subnormals would see them.
Samples with_subnormals_flushed(Samples samples) {
  const auto flush = [](Value& value) {
    if (value.is_subnormal()) value = zero(*value.format, value.is_negative());
  };
  for (Sample& sample : samples) {
    std::ranges::for_each(sample.inputs, flush);
    flush(sample.got);
  }
  return samples;
}

}  // namespace

Behaviour behaviour_of(const MinMaxRule& rule, const Samples& given) {
  const bool flushes = flushes_operands(given);
  const Samples samples = flushes ? with_subnormals_flushed(given) : given;
  const bool same_twice =
      std::ranges::all_of(samples, [](const Sample& s) { return s.inputs[0] == s.inputs[1]; });
  if (same_twice) {
    const Samples nans = those(samples, [](const Sample& s) { return nan_count(s) > 0; });
    const CommonChoice common = common_choice(nans);
    if (common.choice != first_operand) return {"a NaN gives " + choice_or_mixed(nans)};
    return {common.is_quieted ? "a NaN gives itself quieted" : "a NaN gives itself, unchanged"};
  }
  MinMaxRule found = rule;
  Strings clauses;
  for (const bool is_max : {rule.is_max, !rule.is_max}) {
    for (const MinMaxFamily& family : minmax_families) {
      if (!clauses.empty() || !follows({&family, is_max, rule.format}, samples)) continue;
      found = {&family, is_max, rule.format};
      clauses.push_back(fmt::format("{} ({})", found.name(), family.source));
    }
  }
  const bool has_family = !clauses.empty();
  if (!has_family) clauses.emplace_back("no standard family");
  if (flushes) clauses.front() += ", with subnormals flushed to zero";
  append(clauses, nan_clauses(samples, has_family));
  clauses.push_back(zeros_clause(found, given));
  std::erase(clauses, "");
  return clauses;
}

std::vector<Diagnosis> diagnose(const MinMaxRule& /*rule*/, const Samples& samples) {
  const bool compares = compares_numbers(samples);
  const bool flushes = flushes_operands(samples);
  const CommonChoice zeros = common_choice(those(samples, has_opposite_zeros));
  std::vector<Diagnosis> diagnoses;
  for (const Sample& sample : samples) {
    const char* nan = has_signalling(sample) ? "a signalling NaN" : "a quiet NaN";
    if (flushes && looks_flushed(sample)) {
      diagnoses.push_back({CauseKind::flush_to_zero, "", "subnormal operands count as zero"});
    } else if (nan_count(sample) > 0 && (compares || sample.got.is_nan() || sample.expected.is_nan())) {
      diagnoses.push_back(
          {CauseKind::nan_handling, "",
           fmt::format("{} gives {}", nan,
                       sample.got.is_nan()        ? "NaN, not the number"
                       : sample.expected.is_nan() ? "a number, not NaN"
                                                  : "a number other than the other operand")});
    } else if (sample.got.is_zero() && sample.expected.is_zero() &&
               (compares || has_opposite_zeros(sample))) {
      diagnoses.push_back({CauseKind::signed_zero, "",
                           zeros.goes_by(Choice::By::place) ? "the sign of zero depends on operand order"
                                                            : "zeros get the wrong sign",
                           "when the operands compare equal, choose by their sign bits"});
    } else {
      const bool picked = sample.got == sample.inputs[0] || sample.got == sample.inputs[1];
      const std::string phrase = fmt::format("it returns {}; NaNs, zeros and flushing do not account for it",
                                             picked ? "the wrong operand" : "neither operand");
      diagnoses.push_back({CauseKind::unknown, phrase, phrase});
    }
  }
  return diagnoses;
}

}  // namespace lastbit
