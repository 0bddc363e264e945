#include "causes/explain/explain.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "causes/explain/parts.h"
#include "semantics/expression.h"
#include "semantics/pasted_value.h"
#include "semantics/reference.h"
#include "semantics/specification.h"
#include "semantics/spellings.h"
#include "support/errors.h"
#include "support/hash.h"

namespace lastbit {
namespace {

constexpr std::size_t most_matches_listed = 100;
constexpr std::size_t most_others_listed = 6;

std::pair<std::string, std::string> split_assignment(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || trim(text.substr(0, equals)).empty()) {
    throw InputError("'{}' is not NAME=VALUE; quote the expression, and put observed values after --got",
                     text.substr(0, 60));
  }
  return {std::string(trim(text.substr(0, equals))), text.substr(equals + 1)};
}

const Format& type_of(const Question& question) {
  if (question.type.empty()) {
    const bool wide = std::ranges::any_of(question.observed, is_wide_bits) ||
                      std::ranges::any_of(question.assignments, [](const std::string& a) {
                        const std::string text = split_assignment(a).second;
                        return is_wide_bits(parse_array(text, most_terms).value_or(Strings{text}).front());
                      });
    return wide ? formats::f64 : formats::f32;
  }
  const Format* type = find_format(with_usual_names(question.type));
  if (type == nullptr || type->is_integer() || !type->has_zero()) {
    throw InputError(
        "--type takes f16, bf16, f32, f64 or a narrower floating-point format such as e4m3fn, not '{}'",
        question.type);
  }
  return *type;
}

PastedValue read_value(const std::string& name, const std::string& text, const Format& type,
                       Strings& warnings) {
  try {
    const PastedValue pasted = parse_value(text, type);
    if (pasted.is_ambiguous() && name != "--got") {
      warnings.push_back(
          fmt::format("{} has no {}, so {} is taken as the nearest, {}. If a program printed those digits, "
                      "give more of them.",
                      type.name, trim(text), replaced(name, " =", ""), full_text(pasted.value)));
    } else if (pasted.is_ambiguous()) {
      warnings.push_back(
          fmt::format("The number in {} {} has too few digits to identify one value: {} values of {} print "
                      "that way. Print "
                      "it with %a, or give its bits.",
                      name, trim(text), with_commas(steps_between(pasted.low, pasted.high) + 1), type.name));
    } else if (!pasted.is_printable) {
      warnings.push_back(
          fmt::format("The number in {} {} is not a value of {}; the nearest is {}. Check --type.", name,
                      trim(text), type.name, number_text(pasted.value)));
    }
    return pasted;
  } catch (const InputError& error) {
    throw InputError("{} {}", name, error.what());
  }
}

bool has_double_literal(const Expression& expression) {
  return (expression->op == Op::literal && *expression->type == formats::f64) ||
         std::ranges::any_of(expression->operands, has_double_literal);
}

// The expression with each min or max of +0 and -0 returning the zero that it did not.
Expression with_other_zeros(const Expression& expression) {
  std::vector<Expression> operands;
  for (const Expression& operand : expression->operands) operands.push_back(with_other_zeros(operand));
  Expression own = rebuilt(*expression, operands, false);
  if (own->op != Op::call || !contains(Strings{"fmin", "fmax", "min", "max"}, own->function->name))
    return own;
  const auto is_zero = [](const Expression& x) { return mpfr_zero_p(x->value.get()) != 0; };
  const auto is_negative = [](const Expression& x) { return mpfr_signbit(x->value.get()) != 0; };
  if (!std::ranges::all_of(operands, is_zero) || is_negative(operands[0]) == is_negative(operands[1]))
    return own;
  return make_node({.op = Op::negate, .type = own->type, .operands = {own}});
}

class Explainer {
 public:
  explicit Explainer(const Question& question) {
    const Format& type = type_of(question);
    for (const std::string& assignment : question.assignments) {
      const auto [name, text] = split_assignment(assignment);
      if (const std::optional<Strings> elements = parse_array(text, most_terms)) {
        bind_array(name, *elements, type);
        continue;
      }
      const PastedValue pasted = read_value(name + " =", text, type, warnings_);
      const Value value = pasted.value;
      printed_.emplace(name, std::pair(pasted, trim(text).size()));
      if (!variables_.emplace(name, value).second) throw InputError("'{}' is given two values", name);
      inputs_.push_back(value);
    }
    for (const auto& [name, value] : variables_) bindings_.push_back(name + "=" + bits_text(value));
    expression_ = parse_expression(question.expression, variables_);
    // An outer cast says what was observed. So does Python, which converts nothing on assignment. Otherwise
    // the result was stored in the variables' type.
    const bool own_type =
        (expression_->op == Op::cast || is_python(question.expression)) && *expression_->type != long_double;
    format_ = own_type ? expression_->type : &type;
    if (type.precision() < formats::f64.precision() && has_double_literal(expression_) &&
        !is_python(question.expression)) {
      warnings_.emplace_back(
          "A literal without an f is a double, as in C, so the operations on it are done in double.");
    }
    mpfr_clear_overflow();
    exact_ = exact_value(expression_);
    if (mpfr_overflow_p() != 0)
      warnings_.emplace_back(
          "A part of the expression is beyond even MPFR's range, so the exact result may be wrong.");
    if (own_type && format_->is_integer() &&
        round_to(*format_, expression_->operands[0]->value, Rounding::toward_zero).out_of_range) {
      warnings_.emplace_back(
          "The value is out of the integer's range, where C++ leaves the result undefined; it is taken to "
          "saturate.");
    }
    evaluations_ = enumerate_evaluations(expression_);
    if (evaluations_.cut) {
      warnings_.push_back(fmt::format("The search stopped at its limit, after {}; others may match too.",
                                      plural(evaluations_.all.size(), "evaluation")));
    }
  }

  [[nodiscard]] std::vector<Result> answer(const Question& question) const {
    std::vector<Result> results;
    std::vector<Real> errors;
    for (const std::string& text : question.observed) {
      Result result{.id = "explain",
                    .subject = to_text(expression_),
                    .evidence = Evidence::modelled,
                    .warnings = warnings_};
      result.format = format_->name;
      const PastedValue got = read_value("--got", text, *format_, result.warnings);
      describe(result, got);
      if (got.is_ambiguous()) doubt_inputs(result, got, trim(text).size());
      for (Cause& cause : result.causes) cause.witness = result.witnesses[0];
      Real& error = errors.emplace_back(exact_);
      mpfr_sub(error.get(), error.get(), decode(got.value).get(), MPFR_RNDN);
      mpfr_abs(error.get(), error.get(), MPFR_RNDN);
      if (got.admits(rounded_exact()) && mpfr_number_p(error.get()) == 0) mpfr_set_zero(error.get(), 1);
      if (mpfr_nan_p(error.get()) != 0) mpfr_set_inf(error.get(), 1);
      results.push_back(result);
    }
    for (std::size_t i = 0; results.size() > 1 && i < results.size(); ++i) {
      const auto others = [&](auto compare) {
        return std::ranges::count_if(
            errors, [&](const Real& other) { return compare(other.get(), errors[i].get()) != 0; });
      };
      results[i].edit<ExplainDetails>().closest = others(mpfr_less_p) == 0;
      if (others(mpfr_less_p) != 0) continue;
      results[i].summary += others(mpfr_equal_p) > 1 ? " None of the values that you gave is closer."
                                                     : " Of the values that you gave, it is the closest.";
    }
    return results;
  }

 private:
  // A witness leaves the elements out, and one warning stands for all.
  void bind_array(const std::string& name, const Strings& elements, const Format& type) {
    Strings warnings;
    for (std::size_t i = 0; i < elements.size(); ++i) {
      const std::string own = fmt::format("{}[{}]", name, i);
      if (!variables_.emplace(own, read_value(own + " =", elements[i], type, warnings).value).second)
        throw InputError("'{}' is given two values", name);
    }
    if (!warnings.empty()) warnings_.push_back(warnings.front());
  }

  [[nodiscard]] Value rounded_exact() const { return round_to(*format_, exact_).value; }
  [[nodiscard]] Value result_of(const Evaluation& evaluation) const {
    return round_to(*format_, evaluation.tree->value).value;
  }

  [[nodiscard]] std::string distance(Value value, bool names_exact = true) const {
    if (value.is_nan() || rounded_exact().is_nan())
      return (value.is_nan() == rounded_exact().is_nan() ? "the right answer, "
                                                         : "not the exact result, which is ") +
             full_text(rounded_exact());
    const std::uint64_t steps = steps_between(value, rounded_exact());
    if (steps == 0) return "the exact result, correctly rounded";
    return plural(steps, "ULP") + " from the exact result" +
           (names_exact ? ", " + full_text(rounded_exact()) : "");
  }

  [[nodiscard]] std::vector<Evaluation> matching(const Evaluations& evaluations,
                                                 const PastedValue& got) const {
    std::vector<Evaluation> matches = evaluations.all;
    std::erase_if(matches, [&](const Evaluation& evaluation) { return !got.admits(result_of(evaluation)); });
    return matches;
  }

  void fill_details(Result& result, const PastedValue& got, Value value,
                    const std::vector<Evaluation>& matches) const {
    auto& details = result.edit<ExplainDetails>();
    details.got = bits_text(value);
    details.exact = bits_text(rounded_exact());
    if (!value.is_nan() && !rounded_exact().is_nan()) details.steps = steps_between(value, rounded_exact());
    result.witnesses = {make_witness(inputs_, value, rounded_exact())};
    const Strings outputs{details.got, details.exact, bits_text(result_of(evaluations_.all.front()))};
    result.digest = hash_of_all(joined(bindings_, outputs)).substr(0, 16);
    details.matches.emplace();
    for (const Evaluation& match : matches) {
      if (details.matches->size() < most_matches_listed) details.matches->push_back(match.text());
    }
    if (matches.size() > most_matches_listed) {
      result.warnings.push_back(fmt::format("The list of matches was cut to the simplest {} of {}.",
                                            most_matches_listed, matches.size()));
    }
    std::set shown{result_of(evaluations_.all.front()).bits};
    for (const Evaluation& other : evaluations_.all) {
      // A long sum has dozens of orders, of which most give the same.
      const bool is_new = !contains(other.text(), ")[") || shown.insert(result_of(other).bits).second;
      if (details.others.size() == most_others_listed || got.admits(result_of(other)) || !is_new) continue;
      details.others.push_back(fmt::format("{} gives {}, {}", other.text(), bits_text(result_of(other)),
                                           distance(result_of(other), false)));
    }
  }

  void describe(Result& result, const PastedValue& got) const {
    const std::vector<Evaluation> matches = matching(evaluations_, got);
    std::set<std::uint64_t> distinct;
    for (const Evaluation& match : matches) distinct.insert(result_of(match).bits);
    const Value value = got.is_ambiguous() && distinct.size() == 1 ? result_of(matches[0]) : got.value;
    fill_details(result, got, value, matches);
    if (matches.empty()) return describe_unmatched(result, got);
    if (distinct.size() > 1 && !value.is_nan()) {
      result.verdict = Verdict::inconclusive;
      result.summary =
          fmt::format("Those digits fit {} different results, so they cannot tell the evaluations apart.",
                      distinct.size());
      return;
    }

    const Evaluation& simplest = matches.front();
    const bool as_written = simplest.taken == Liberties{};
    result.behaviour = simplest.text();
    result.verdict = as_written ? Verdict::pass : Verdict::allowed;
    result.edit<ExplainDetails>().pin = pin_for(simplest);
    result.summary = fmt::format("{} is what {} gives. It is {}.", full_text(value),
                                 as_written ? "the expression as written" : simplest.text(), distance(value));
    if (!as_written) {
      result.causes = causes_among(matches);
      return;
    }
    const LostAccuracy lost = find_lost_accuracy(expression_, rounded_exact());
    result.causes = lost.causes;
    if (!lost.rounding.empty())
      result.summary += fmt::format(" The rounding of {} makes the difference.", lost.rounding);
  }

  void describe_unmatched(Result& result, const PastedValue& got) const {
    result.verdict = Verdict::inconclusive;
    result.summary =
        fmt::format("{} matches none of the {} evaluations that were tried. It is {}.", full_text(got.value),
                    with_commas(evaluations_.all.size()), distance(got.value));
    if (!got.is_printable) {
      result.summary = fmt::format(
          "No value of {} prints as those digits, so no evaluation can match; check --type.", format_->name);
      return;
    }
    if (got.value.is_zero() && describe_other_zero(result, got.value)) return;
    const std::vector<Evaluation> near = matching(enumerate_approximations(expression_), got);
    if (describe_other_rule(result, got, !near.empty())) return;
    if (got.admits(rounded_exact())) return describe_exact(result, got);
    result.causes = {{.detail = "contraction, reassociation, flushing, reciprocals, wider or narrower "
                                "operands and the other rules for casts and NaNs do not "
                                "give it; check the inputs, their digits and --type"}};
    if (near.empty()) return;
    result.causes[0].detail =
        fmt::format("no exactly defined evaluation gives it; {} would, but so could any error of that size",
                    near.front().text());
    result.summary +=
        near.front().taken.has(Liberty::approximate_function)
            ? fmt::format(" A function that is off by up to {} ULPs could give it", function_steps)
            : " It is within the documented error of approximate division";
    result.summary += "; only a run on that device can confirm it.";
  }

  // Several rules often fit, as a cast can round only two ways. The likeliest is given as the cause.
  bool describe_other_rule(Result& result, const PastedValue& got, bool approximation_fits) const {
    std::vector<OtherRule> rules = under_other_rules(expression_, variables_);
    std::erase_if(rules, [&](const OtherRule& rule) {
      return !got.admits(round_to(*format_, rule.tree->value).value) ||
             (approximation_fits && rule.cause.kind == CauseKind::rounding_mode);
    });
    if (rules.empty()) return false;
    const Value value = round_to(*format_, rules.front().tree->value).value;
    // Narrower factors move a result by any small amount, so one of them would fit a few digits by chance.
    constexpr std::uint64_t margin = 64;
    const bool may_be_chance =
        rules.front().cause.kind == CauseKind::reduced_precision && got.is_ambiguous() &&
        steps_between(got.low, got.high) > steps_between(value, result_of(evaluations_.all.front())) / margin;
    if (may_be_chance || std::ranges::any_of(rules, [&](const OtherRule& rule) {
          return !value.is_nan() && round_to(*format_, rule.tree->value).value != value;
        })) {
      result.summary = fmt::format(
          "Those digits do not fit the expression as written, which gives {}, and are too few to tell other "
          "rules apart.",
          full_text(result_of(evaluations_.all.front())));
      return true;
    }
    Strings& matches = result.edit<ExplainDetails>().matches.emplace();
    for (const OtherRule& rule : rules) append_once(matches, rule.behaviour);
    result.verdict = rules.front().is_permitted ? Verdict::allowed : Verdict::fail;
    result.behaviour = matches.front();
    result.causes = {rules.front().cause};
    result.summary = fmt::format("{} is what {}, gives. As written, the expression gives {}.",
                                 full_text(got.is_ambiguous() ? value : got.value), result.behaviour,
                                 full_text(result_of(evaluations_.all.front())));
    return true;
  }

  // An input that is as long as the result was probably printed beside it, and stands for a range of values
  // too.
  void doubt_inputs(Result& result, const PastedValue& got, std::size_t length) const {
    constexpr std::size_t shortest_printed = 6;
    const bool fits = got.admits(result_of(evaluations_.all.front()));
    for (const auto& [name, printed] : printed_) {
      if (printed.second != length || length < shortest_printed || !printed.first.is_ambiguous()) continue;
      for (const Value end : {printed.first.low, printed.first.high}) {
        Bindings others = variables_;
        others.at(name) = end;
        const Value other = round_to(*format_, with_values(expression_, others, false)->value).value;
        if (got.admits(other) == fits) continue;
        result.verdict = Verdict::inconclusive;
        result.causes.clear();
        result.behaviour.clear();
        result.edit<ExplainDetails>().pin.clear();
        result.edit<ExplainDetails>().matches.emplace();
        result.summary = fmt::format(
            "The digits of {0} are too few to decide. With {0} = {1}, which prints the same, the expression "
            "as written gives {2}.",
            name, full_text(end), full_text(other));
        return;
      }
    }
  }

  // A library may compute the whole expression as one operation, as NumPy's // does floor(a/b).
  void describe_exact(Result& result, const PastedValue& got) const {
    const std::string as_written = full_text(result_of(evaluations_.all.front()));
    result.verdict = Verdict::allowed;
    result.behaviour = fmt::format("exact({})", to_text(expression_));
    result.edit<ExplainDetails>().matches = {result.behaviour};
    result.summary = fmt::format("{} {} the exact result, rounded once. Rounding each operation gives {}.",
                                 full_text(got.value), got.is_ambiguous() ? "fits" : "is", as_written);
  }

  // C lets fmin and fmax return either zero. Elsewhere only a flag could, and no one evaluation shows how.
  bool describe_other_zero(Result& result, Value got) const {
    const Value other = zero(*format_, !got.is_negative());
    const std::vector<Evaluation> matches = matching(evaluations_, {other, other, other});
    if (matches.empty()) return false;
    result.summary =
        fmt::format("{} differs from {} only in the sign of zero.", full_text(got), matches[0].text());
    if (result_of({with_other_zeros(expression_)}) != got) {
      result.causes = {
          {.detail = "no evaluation gives that sign; -fno-signed-zeros or fast-math would permit it"}};
      return true;
    }
    result.verdict = Verdict::allowed;
    result.edit<ExplainDetails>().matches = {matches[0].text()};
    result.causes = {{.kind = CauseKind::signed_zero,
                      .proof = proof::Prediction{.observed = 1, .predicted = 1},
                      .detail = "a min or max of two zeros may return either"}};
    return true;
  }

  static std::string pin_for(const Evaluation& evaluation) {
    if (evaluation.taken.has(Liberty::flush)) {
      return fmt::format(
          "write {}, and flush subnormals: under nvcc, build with -ftz=true -fmad=false; on a CPU, set FTZ "
          "and DAZ",
          to_text(evaluation.tree));
    }
    if (evaluation.text().find(")[") != std::string::npos)
      return "write the loop in that way yourself, and build without fast math";
    return fmt::format("write {}, and build without fast math{}", evaluation.text(),
                       contains(evaluation.text(), "*")
                           ? " or contraction (-fmad=false under nvcc, -ffp-contract=off under GCC or Clang)"
                           : "");
  }

  Strings warnings_;
  std::vector<Value> inputs_;
  Bindings variables_;
  std::map<std::string, std::pair<PastedValue, std::size_t>> printed_;  // Each with the length of its text.
  Strings bindings_;                                                    // In the order of their names.
  Expression expression_;
  const Format* format_ = nullptr;
  Real exact_;
  Evaluations evaluations_;
};

}  // namespace

std::vector<Result> explain(const Question& question) { return Explainer(question).answer(question); }

}  // namespace lastbit
