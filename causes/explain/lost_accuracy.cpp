#include "causes/explain/parts.h"

#include <fmt/core.h>

#include <algorithm>

#include "semantics/reference.h"

namespace lastbit {
namespace {

// What the roundings of a few operations add up to.
constexpr std::uint64_t ordinary_steps = 4;
// A sum that is this many bits smaller than one of its terms has cancelled.
constexpr mpfr_exp_t cancelled_bits = 2;

// The sets of suspects to try, smallest first. Exact operands would also hide an overflow or an underflow
// among them, so those come before.
std::vector<std::vector<CauseKind>> suspect_sets() {
  using enum CauseKind;
  return {{overflow},
          {underflow},
          {overflow, underflow},
          {cancellation},
          {invalid_operation},
          {overflow, cancellation},
          {underflow, cancellation},
          {overflow, underflow, cancellation}};
}

bool is_finite(const Real& x) { return mpfr_number_p(x.get()) != 0; }

// Lists the expression's operations, each after its operands. A long sum is one.
void list_operations(const Expression& expression, std::vector<Expression>& list) {
  for (const Expression& operand : expression->operands) {
    if (expression->op != Op::sum) list_operations(operand, list);
  }
  if (!expression->operands.empty()) list.push_back(expression);
}

class AccuracySearch {
 public:
  AccuracySearch(const Expression& expression, Value exact)
      : expression_(expression), exact_(exact), error_(error_of(result_with({}))) {
    list_operations(expression, operations_);
  }

  [[nodiscard]] LostAccuracy run() const {
    if (error_ <= tolerated()) return {};
    for (const std::vector<CauseKind>& suspects : suspect_sets()) {
      if (std::vector<Cause> causes = confirmed(suspects); !causes.empty()) return {causes};
    }
    for (const Expression& operation : operations_) {
      if (is_mended_by({.unrounded = {operation.get()}})) return {.rounding = to_text(operation)};
    }
    return {};
  }

 private:
  [[nodiscard]] std::uint64_t tolerated() const { return exact_.format->is_integer() ? 0 : ordinary_steps; }

  [[nodiscard]] Value result_with(const Relief& relief) const {
    return round_to(*exact_.format, value_with(expression_, relief)).value;
  }

  // An infinity or a NaN that should not be there is further off than any number.
  [[nodiscard]] std::uint64_t error_of(Value value) const {
    if (value.is_nan() && exact_.is_nan()) return 0;
    if (value.is_nan() || exact_.is_nan() || is_finite(decode(value)) != is_finite(decode(exact_)))
      return UINT64_MAX;
    return steps_between(value, exact_);
  }

  // The error must become ordinary, or else far smaller and leave half the digits right.
  [[nodiscard]] bool is_mended_by(const Relief& relief) const {
    const std::uint64_t left = error_of(result_with(relief));
    if (left <= tolerated()) return left <= error_ / 4;
    return tolerated() > 0 && left <= error_ / 64 &&
           left < std::uint64_t{1} << (exact_.format->precision() / 2);
  }

  static bool cancels(const Expression& operation, const Relief& relief) {
    const Op op = operation->op;
    if ((op != Op::add && op != Op::subtract && op != Op::fma) || operation->type->is_integer()) return false;
    const Real sum = value_with(operation, relief);
    const Real term = value_with(operation->operands.back(), relief);
    return is_finite(sum) && mpfr_regular_p(term.get()) != 0 &&
           (mpfr_zero_p(sum.get()) != 0 ||
            mpfr_get_exp(sum.get()) + cancelled_bits <= mpfr_get_exp(term.get()));
  }

  static bool is_invalid(const Expression& operation, const Relief& relief) {
    return is_nan(value_with(operation, relief)) &&
           std::ranges::all_of(operation->operands, [&](const Expression& operand) {
             return is_finite(value_with(operand, relief));
           });
  }

  // Adds to the relief what takes this kind away, and returns the operations where it arises.
  std::vector<Expression> relieve(CauseKind kind, Relief& relief) const {
    const Relief before = relief;
    relief.no_overflow = relief.no_overflow || kind == CauseKind::overflow;
    relief.no_underflow = relief.no_underflow || kind == CauseKind::underflow;
    std::vector<Expression> places;
    for (const Expression& operation : operations_) {
      if (kind == CauseKind::overflow || kind == CauseKind::underflow) {
        if (!are_same(value_with(operation, before), value_with(operation, relief))) return {operation};
      } else if (kind == CauseKind::cancellation ? cancels(operation, before)
                                                 : is_invalid(operation, before)) {
        places.push_back(operation);
        relief.exact_operands.insert(operation.get());
      }
    }
    return places;
  }

  // Of several operations that cancel, the first whose exact operands are enough.
  [[nodiscard]] std::vector<Expression> narrowed(const std::vector<Expression>& places, Relief relief) const {
    for (const Expression& place : places) {
      relief.exact_operands = {place.get()};
      if (places.size() > 1 && is_mended_by(relief)) return {place};
    }
    return places;
  }

  [[nodiscard]] std::vector<Cause> confirmed(const std::vector<CauseKind>& suspects) const {
    Relief relief;
    std::vector<std::vector<Expression>> places;
    for (const CauseKind kind : suspects) {
      if (places.emplace_back(relieve(kind, relief)).empty()) return {};
    }
    if (!is_mended_by(relief)) return {};
    std::vector<Cause> causes;
    causes.reserve(suspects.size());
    for (std::size_t i = 0; i < suspects.size(); ++i)
      causes.push_back(
          cause_at(suspects[i], narrowed(places[i], relief), result_with(relief), suspects.size() > 1));
    return causes;
  }

  static Cause cause_at(CauseKind kind, const std::vector<Expression>& places, Value mended,
                        bool has_company) {
    Strings texts;
    for (const Expression& place : places) texts.push_back(to_text(place));
    const std::string where = join(texts, " and ");
    const std::string type = type_name(*places.front()->type);
    const bool is_range = kind == CauseKind::overflow || kind == CauseKind::underflow;
    const std::string change = is_range ? "an unbounded exponent" : "exact operands";
    Cause cause{.kind = kind, .proof = proof::Intervention{change, 1, 0}, .location = where};
    if (is_range) {
      cause.detail =
          fmt::format("this part {} {}", kind == CauseKind::overflow ? "overflows" : "underflows", type);
      cause.remedy =
          "scale or rearrange the expression so that this part stays in range, or compute it in a wider type";
    } else if (kind == CauseKind::cancellation) {
      cause.detail = "nearly equal numbers cancel, and leave only the rounding errors of the operands";
      cause.remedy =
          "rewrite it without the subtraction (expm1 and fma can help), or compute its operands in a wider "
          "type";
    } else {
      cause.detail = "rounding moves an operand out of its domain, which gives NaN";
      cause.remedy = "clamp the operand to the domain";
    }
    cause.detail += fmt::format(". Without {}, the result is {}",
                                has_company ? "any of these causes" : "that", full_text(mended));
    return cause;
  }

  const Expression& expression_;
  Value exact_;
  std::uint64_t error_;
  std::vector<Expression> operations_;
};

}  // namespace

LostAccuracy find_lost_accuracy(const Expression& expression, Value exact) {
  return AccuracySearch(expression, exact).run();
}

}  // namespace lastbit
