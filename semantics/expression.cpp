#include "semantics/expression.h"

#include <fmt/core.h>

#include <algorithm>

#include "semantics/reference.h"
#include "support/text.h"

namespace lastbit {
namespace {

// Rounding to odd at this precision, then to any format, is the same as rounding once.
constexpr mpfr_prec_t working_precision = 128;
constexpr mpfr_prec_t exact_precision = 8192;

Real sum_in_order(const Node& node, std::vector<Real> parts, bool flush);

// The operation on exact operands, rounded to odd. A long sum rounds each step, unless it is to be exact.
Real compute(const Node& node, const std::vector<Real>& x, mpfr_prec_t precision, bool flush = false) {
  Real out(precision);
  int inexact = 0;
  switch (node.op) {
    case Op::variable:
    case Op::literal: return node.value;
    case Op::cast: inexact = mpfr_set(out.get(), x[0].get(), MPFR_RNDZ); break;
    case Op::negate: inexact = mpfr_neg(out.get(), x[0].get(), MPFR_RNDZ); break;
    case Op::add: inexact = mpfr_add(out.get(), x[0].get(), x[1].get(), MPFR_RNDZ); break;
    case Op::subtract: inexact = mpfr_sub(out.get(), x[0].get(), x[1].get(), MPFR_RNDZ); break;
    case Op::multiply: inexact = mpfr_mul(out.get(), x[0].get(), x[1].get(), MPFR_RNDZ); break;
    case Op::divide: inexact = mpfr_div(out.get(), x[0].get(), x[1].get(), MPFR_RNDZ); break;
    case Op::fma: inexact = mpfr_fma(out.get(), x[0].get(), x[1].get(), x[2].get(), MPFR_RNDZ); break;
    case Op::call:
      inexact = node.function->compute(
          out.get(), {x[0].get(), x[std::min<std::size_t>(1, x.size() - 1)].get(), x.back().get()},
          MPFR_RNDZ);
      break;
    case Op::sum:
      if (precision != exact_precision) return sum_in_order(node, x, flush);
      mpfr_set_zero(out.get(), -1);
      for (const Real& term : x) inexact |= mpfr_add(out.get(), out.get(), term.get(), MPFR_RNDZ);
      break;
  }
  make_odd(out, inexact);
  return out;
}

Real rounded(Real x, const Format& type) {
  if (type != long_double) {
    return decode(
        round_to(type, x, type.is_integer() ? Rounding::toward_zero : Rounding::nearest_even).value);
  }
  mpfr_prec_round(x.get(), type.precision(), MPFR_RNDN);
  if (mpfr_regular_p(x.get()) != 0 && std::abs(mpfr_get_exp(x.get())) > type.bias) {
    return rounded(x, formats::f64);  // Beyond its range, only "infinite" or "zero" matters.
  }
  return x;
}

// A tower of exponentials would leave MPFR reducing an argument of astronomical size. Operators, logarithms
// and roots take any.
Real within_reach(Real x, const Node& user) {
  const bool takes_any = user.op != Op::call || user.function->name.starts_with("log") ||
                         contains(Strings{"sqrt", "rsqrt", "cbrt", "fabs"}, user.function->name);
  const bool is_astronomical = mpfr_regular_p(x.get()) != 0 && std::abs(mpfr_get_exp(x.get())) > 65536;
  return is_astronomical && (!takes_any || user.type->is_integer()) ? rounded(x, formats::f64) : x;
}

bool flush_to_zero(Real& x, const Format& type) {
  if (type.is_integer() || mpfr_regular_p(x.get()) == 0 || mpfr_get_exp(x.get()) > type.emin()) return false;
  mpfr_set_zero(x.get(), mpfr_signbit(x.get()) != 0 ? -1 : 1);
  return true;
}

Real sum_in_order(const Node& node, std::vector<Real> parts, bool flush) {
  const auto is_fused = [&](SumOrder::Part part) {
    return node.fusing != Fusing::none && part < node.operands.size() &&
           node.operands[part]->op == Op::multiply && !node.operands[part]->pinned;
  };
  parts.reserve(2 * parts.size());
  for (const std::vector<SumOrder::Part>& step : node.order->steps) {
    auto [term, other] = std::pair(step[1], step[0]);
    if (is_fused(other) && (node.fusing == Fusing::earlier || !is_fused(term))) std::swap(term, other);
    Real sum(working_precision);
    const auto factor = [&, own = term](int k) { return node.operands[own]->operands[k]->value.get(); };
    make_odd(sum, is_fused(term) ? mpfr_fma(sum.get(), factor(0), factor(1), parts[other].get(), MPFR_RNDZ)
                                 : mpfr_add(sum.get(), parts[term].get(), parts[other].get(), MPFR_RNDZ));
    parts.push_back(rounded(std::move(sum), *node.type));
    if (flush) flush_to_zero(parts.back(), *node.type);
  }
  return parts.back();
}

int binding_strength(const Node& node) {
  if (node.op == Op::sum) return node.text.ends_with(')') || node.text.ends_with(']') ? 4 : 1;
  if (node.pinned) return 4;
  if (node.op == Op::add || node.op == Op::subtract) return 1;
  if (node.op == Op::multiply || node.op == Op::divide) return 2;
  return node.op == Op::negate || node.op == Op::cast ? 3 : 4;
}

std::string operand_text(const Expression& operand, int least_strength) {
  return binding_strength(*operand) < least_strength ? "(" + to_text(operand) + ")" : to_text(operand);
}

// Whether C would give the operand this type on reading its text. A whole literal only takes its neighbour's.
bool shows_type(const Expression& operand, const Format& type) {
  if (operand->op == Op::negate) return shows_type(operand->operands[0], type);
  const bool is_whole =
      operand->op == Op::literal && operand->text.find_first_not_of("-0123456789") == std::string::npos;
  return *operand->type == type && (!is_whole || type.is_integer());
}

// The first operand, with whatever it needs for C to do the operation in the node's type.
std::string leading_text(const Node& node, int least_strength) {
  const Expression& first = node.operands[0];
  const auto shows = [&](const Expression& operand) { return shows_type(operand, *node.type); };
  if (node.pinned || node.op == Op::call || std::ranges::any_of(node.operands, shows))
    return operand_text(first, least_strength);
  if (first->text == "1" && *node.type == formats::f32) return "1.0f";
  if (first->text == "1" && *node.type == formats::f64) return "1.0";
  return fmt::format("({}){}", type_name(*node.type), operand_text(first, 3));
}

// Rises with the value. A u64 above 2^63 wraps, which still leaves nearby values the right distance apart.
std::int64_t rank(Value value) {
  if (value.format->is_integer())
    return static_cast<std::int64_t>(value.bits | (value.is_negative() ? ~value.format->mask() : 0));
  const auto magnitude = static_cast<std::int64_t>(value.magnitude());
  return value.is_negative() ? -magnitude : magnitude;
}

}  // namespace

Expression make_node(Node node, bool flush) {
  // Negation only flips a bit, so nothing flushes there.
  const bool flushes = flush && node.op != Op::negate && !node.operands.empty();
  std::vector<Real> operands;
  node.flushed = false;
  for (const Expression& operand : node.operands) {
    operands.push_back(operand->value);
    const bool flushed_here = flushes && flush_to_zero(operands.back(), *operand->type);
    node.flushed = node.flushed || operand->flushed || flushed_here;
  }
  node.value = rounded(compute(node, operands, working_precision, flushes), *node.type);
  if (flushes && flush_to_zero(node.value, *node.type)) node.flushed = true;
  return std::make_shared<const Node>(std::move(node));
}

Expression rebuilt(const Node& node, std::vector<Expression> operands, bool flush) {
  Node copy = node;
  copy.operands = std::move(operands);
  return make_node(std::move(copy), flush);
}

Expression with_values(const Expression& expression, const Bindings& values, bool flush) {
  Node copy = *expression;
  if (copy.op == Op::variable) copy.value = decode(values.at(copy.text));
  for (Expression& operand : copy.operands) operand = with_values(operand, values, flush);
  return make_node(std::move(copy), flush);
}

Value value_of(const Expression& expression) { return round_to(*expression->type, expression->value).value; }

Real exact_value(const Expression& expression) {
  std::vector<Real> operands;
  for (const Expression& operand : expression->operands)
    operands.push_back(within_reach(exact_value(operand), *expression));
  Real result = compute(*expression, operands, exact_precision);
  return expression->type->is_integer() ? rounded(result, *expression->type) : result;
}

Real value_with(const Expression& expression, const Relief& relief) {
  const Node& node = *expression;
  if (node.operands.empty()) return node.value;
  const bool has_exact_operands = relief.exact_operands.contains(&node);
  std::vector<Real> operands;
  operands.reserve(node.operands.size());
  for (const Expression& operand : node.operands)
    operands.push_back(
        within_reach(has_exact_operands ? exact_value(operand) : value_with(operand, relief), node));
  const bool is_exact_sum = node.op == Op::sum && relief.unrounded.contains(&node);
  Real result = compute(node, operands, is_exact_sum ? exact_precision : working_precision);
  const Format& type = *node.type;
  if (type.is_integer() || mpfr_regular_p(result.get()) == 0) return rounded(result, type);
  if (relief.unrounded.contains(&node)) return result;
  const bool is_tiny = mpfr_get_exp(result.get()) <= type.emin();
  if (is_tiny ? !relief.no_underflow : !relief.no_overflow) return rounded(result, type);
  mpfr_prec_round(result.get(), type.precision(), MPFR_RNDN);
  return result;
}

std::string type_name(const Format& format) {
  static const std::map<std::string_view, const char*> names{
      {"f80", "long double"}, {"f64", "double"},    {"f32", "float"},
      {"f16", "half"},        {"bf16", "bfloat16"}, {"i32", "int"},
      {"u32", "unsigned"},    {"i64", "long long"}, {"u64", "unsigned long long"}};
  const auto found = names.find(format.name);
  return found == names.end() ? std::string(format.name) : found->second;
}

std::string to_text(const Expression& expression) {
  const Node& node = *expression;
  const int strength = binding_strength(node);
  if (node.operands.empty() || node.op == Op::sum) return node.text;
  if (strength == 4) {
    Strings arguments{leading_text(node, 0)};
    for (std::size_t i = 1; i < node.operands.size(); ++i) arguments.push_back(to_text(node.operands[i]));
    return fmt::format("{}({})", node.text.empty() ? "fma" : node.text, join(arguments, ", "));
  }
  if (node.op == Op::negate) return "-" + operand_text(node.operands[0], 4);
  if (node.op == Op::cast)
    return fmt::format("({}){}", type_name(*node.type), operand_text(node.operands[0], 3));
  static const std::map<Op, const char*> symbols{
      {Op::add, " + "}, {Op::subtract, " - "}, {Op::multiply, "*"}, {Op::divide, "/"}};
  return leading_text(node, strength) + symbols.at(node.op) + operand_text(node.operands[1], strength + 1);
}

std::uint64_t steps_between(Value a, Value b) {
  return static_cast<std::uint64_t>(std::max(rank(a), rank(b))) -
         static_cast<std::uint64_t>(std::min(rank(a), rank(b)));
}

Value stepped(Value value, int steps) {
  const Format& format = *value.format;
  const std::int64_t end = rank(format.has_infinity() ? infinity(format) : largest(format));
  const std::int64_t place = std::clamp(rank(value) + steps, -end, end);
  return {&format, (place < 0 ? format.sign_bit() : 0) | static_cast<std::uint64_t>(std::abs(place))
                                                             << format.padding};
}

}  // namespace lastbit
