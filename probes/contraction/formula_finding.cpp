#include "probes/contraction/evaluation.h"

#include <fmt/core.h>

#include <algorithm>

#include "causes/liberties.h"
#include "probes/engine/permits.h"
#include "semantics/cast_rule.h"
#include "targets/flag_sets.h"

namespace lastbit {
namespace {

Value result_on(const Expression& tree, const Rows& inputs, std::size_t row, bool flush) {
  return value_of(with_values(tree, bindings_of(inputs.row(row)), flush));
}

bool are_opposite_zeros(Value a, Value b) { return a.is_zero() && b.is_zero() && a != b; }

// The sign of a zero does not decide which evaluation it is; lost_signs looks at those.
std::optional<Evaluation> identify_one(const Formula& formula, std::size_t meaning, const Rows& inputs,
                                       const Rows& outputs) {
  const auto fits = [&](const Expression& tree, bool flush, std::uint64_t steps) {
    for (std::size_t row = 0; row < deciding_rows; ++row) {
      const Value expected = result_on(tree, inputs, row, flush);
      const Value got = outputs.at(row, meaning);
      if (are_opposite_zeros(got, expected)) continue;
      if (!acceptable(got, expected) && (steps == 0 || got.is_nan() || steps_between(got, expected) > steps))
        return false;
    }
    return true;
  };
  std::vector<Evaluation> evaluations = evaluations_of(formula, meaning);
  for (const bool flush : {false, true}) {
    for (Evaluation& evaluation : evaluations) {
      if (!fits(evaluation.tree, flush, 0)) continue;
      if (flush) evaluation.taken |= {Liberty::flush};
      return evaluation;
    }
  }
  Evaluation near = evaluations.front();
  if ((near.tree->op != Op::divide && near.tree->op != Op::call) || !fits(near.tree, false, function_steps))
    return std::nullopt;
  near.taken |= {near.tree->op == Op::divide ? Liberty::approximate_division : Liberty::approximate_function};
  return near;
}

std::string behaviour_text(const Evaluation& evaluation) {
  const bool near = evaluation.taken.has(Liberty::approximate_division) ||
                    evaluation.taken.has(Liberty::approximate_function);
  return (near ? "approximately " : "") + evaluation.text();
}

// Why the language or the flags permit this departure from the source; empty if they do not.
std::string permission(Liberty liberty, const Formula& formula, CompilerFamily family, const Strings& flags) {
  Strings parts;
  for (const std::string& flag : flags) append(parts, expansion_of(family, flag));
  const auto flag_for = [&](CauseKind kind) {
    const auto found = std::ranges::find(
        parts, kind, [&](const std::string& part) { return documented_effect(family, {part}); });
    return found == parts.end() ? "" : *found + " permits it";
  };
  if (formula.pinned) return flag_for(CauseKind::reassociation);
  if (liberty == Liberty::wider) return "C++ permits wider intermediate results";
  if (liberty == Liberty::approximate_function && family == CompilerFamily::clang_cuda)
    return "Clang's CUDA sqrtf is approximate by default";
  if (liberty != Liberty::contraction) {
    const bool unsafe =
        contains(parts, "-funsafe-math-optimizations") || contains(join(parts, " "), "-ffp-model=fast");
    return unsafe ? "unsafe math optimisations permit it" : flag_for(kind_of(liberty));
  }
  std::string last;
  for (const std::string& part : parts) {
    if (contains(part, "-fmad") || contains(part, "-ffp-contract")) last = part;
  }
  const bool forbidden = last.ends_with(no_contraction_flag(family)) && !contains(parts, "-ffast-math");
  return forbidden ? "" : "C++ permits contraction";
}

std::optional<Cause> lost_signs(const Evaluation& evaluation, std::size_t meaning, const Rows& inputs,
                                const Rows& outputs, const Strings& flags) {
  Cause cause{.kind = CauseKind::signed_zero, .count = 0, .detail = "a zero has the wrong sign"};
  for (std::size_t row = 0; row < deciding_rows; ++row) {
    const Value expected = result_on(evaluation.tree, inputs, row, evaluation.taken.has(Liberty::flush));
    if (are_opposite_zeros(outputs.at(row, meaning), expected) && (*cause.count)++ == 0)
      cause.witness = make_witness(inputs.row(row), outputs.at(row, meaning), expected);
  }
  cause.proof = proof::Prediction{deciding_rows, deciding_rows, deciding_rows - *cause.count};
  for (const Permit& permit : permits_of(flags)) {
    if (permit.situation == Situation::zero_sign) cause.allowed_by = permit.reason;
  }
  return cause.witness ? std::optional(cause) : std::nullopt;
}

}  // namespace

Identified identify(const Formula& formula, const Rows& inputs, const Rows& outputs) {
  Identified identified;
  for (std::size_t meaning = 0; meaning < formula.meanings.size(); ++meaning) {
    identified.push_back(identify_one(formula, meaning, inputs, outputs));
  }
  return identified;
}

void judge_formula(Result& result, const Formula& formula, const Identified& identified, const Rows& inputs,
                   const Rows& outputs, CompilerFamily family, const Strings& flags) {
  result.verdict = Verdict::pass;
  std::vector<bool> differs(deciding_rows);
  Strings behaviours;
  for (std::size_t meaning = 0; meaning < identified.size(); ++meaning) {
    const Expression written = evaluations_of(formula, meaning).front().tree;
    std::optional<Witness> witness;
    std::uint64_t count = 0;
    for (std::size_t row = 0; row < deciding_rows; ++row) {
      const Value expected = result_on(written, inputs, row, false);
      if (acceptable(outputs.at(row, meaning), expected)) continue;
      differs[row] = true;
      if (count++ == 0) witness = make_witness(inputs.row(row), outputs.at(row, meaning), expected);
    }
    if (witness) result.witnesses.push_back(*witness);
    const std::optional<Evaluation>& evaluation = identified[meaning];
    behaviours.push_back(evaluation ? behaviour_text(*evaluation)
                                    : "no known evaluation of " + to_text(written));
    if (!evaluation) {
      const bool broke_pin =
          formula.pinned && permission(Liberty::reassociation, formula, family, flags).empty();
      result.verdict = std::max(result.verdict, broke_pin ? Verdict::fail : Verdict::inconclusive);
      result.causes.push_back(
          {.count = count,
           .detail = "no single choice of FMA, order, flushing or wider format gives these results",
           .witness = witness});
      continue;
    }
    if (const std::optional<Cause> signs = lost_signs(*evaluation, meaning, inputs, outputs, flags)) {
      result.causes.push_back(*signs);
      behaviours.back() += ", but for the sign of zero";
      result.verdict = std::max(result.verdict, signs->allowed_by.empty() ? Verdict::fail : Verdict::allowed);
    }
    for (const Liberty liberty : evaluation->taken.list()) {
      Cause& cause = result.causes.emplace_back(cause_of(
          liberty, *evaluation, {deciding_rows, deciding_rows, deciding_rows - count}, Toolchain::source));
      cause.count = count;
      cause.witness = witness;
      cause.allowed_by = permission(liberty, formula, family, flags);
      if (!cause.allowed_by.empty()) cause.remedy.clear();
      result.verdict = std::max(result.verdict, cause.allowed_by.empty() ? Verdict::fail : Verdict::allowed);
    }
  }
  result.behaviour = join(behaviours, "; ");
  result.digest = digest_of(outputs);
  result.checked = deciding_rows;
  result.exhaustive = false;
  result.mismatches = std::ranges::count(differs, true);
  const char* as_written = formula.pinned ? ", as pinned" : ", as written";
  result.summary =
      fmt::format("It computes {}{}.", result.behaviour, result.verdict == Verdict::pass ? as_written : "");
}

}  // namespace lastbit
