#include "semantics/definition.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "semantics/enclosure.h"
#include "semantics/expression.h"
#include "semantics/spellings.h"
#include "support/errors.h"

namespace lastbit {
namespace {

// `operands` has the term of each variable.
int add_tree(Terms& terms, const Node& node, const std::map<std::string, int>& operands) {
  if (node.op == Op::variable) return operands.at(node.text);
  if (node.op == Op::literal) return terms.number(mpfr_get_d(node.value.get(), MPFR_RNDN));
  std::vector<int> arguments;
  arguments.reserve(node.operands.size());
  for (const Expression& operand : node.operands) arguments.push_back(add_tree(terms, *operand, operands));
  if (node.op == Op::cast)
    return *node.type == long_double ? arguments.front()
                                     : terms.add({.cast = node.type, .arguments = arguments});
  if (node.op != Op::call) {
    static const std::map<Op, const char*> names{{Op::negate, "neg"},   {Op::add, "add"},
                                                 {Op::subtract, "sub"}, {Op::multiply, "mul"},
                                                 {Op::divide, "div"},   {Op::fma, "fma"}};
    return terms.call(names.at(node.op), arguments);
  }
  if (node.function->expression.empty()) return terms.call(node.function->name, arguments);
  Strings names;
  const Expression body = parse_real_expression(node.function->expression, names);
  std::map<std::string, int> given;
  for (std::size_t i = 0; i < names.size(); ++i) given[names[i]] = arguments.at(i);
  return add_tree(terms, *body, given);
}

Definition parse_definition(std::string_view text) {
  Definition definition;
  const Expression tree = parse_real_expression(text, definition.operands);
  if (definition.operands.empty() || definition.operands.size() > 3)
    throw InputError("an expression for --as needs one, two or three variables, and this has {}",
                     definition.operands.empty() ? "none" : join(definition.operands, ", "));
  std::map<std::string, int> operands;
  for (const std::string& name : definition.operands)
    operands.emplace(name, definition.terms.add({.operand = static_cast<int>(operands.size())}));
  definition.as_written = add_tree(definition.terms, *tree, operands);
  definition.result = without_huge_exponentials(definition.terms, definition.as_written);
  return definition;
}

struct Defined {
  Definition definition;
  Function function;
};

const Defined& defined_by(std::string_view text) {
  static auto* const mutex = new std::recursive_mutex;
  static auto* const all = new std::map<std::string, Defined, std::less<>>;
  const std::scoped_lock lock(*mutex);
  if (const auto known = all->find(text); known != all->end()) return known->second;
  auto& [name, own] = *all->emplace(text, Defined{parse_definition(text)}).first;
  bool rounds = false;
  for (int i = 0; i <= own.definition.as_written; ++i) {
    const Term& term = own.definition.terms[i];
    rounds = rounds || (term.function != nullptr && (term.function->may_be_approximate || term.is("div")));
  }
  own.function = {name, static_cast<int>(own.definition.operands.size()), nullptr, rounds, name};
  return own;
}

// It has the precision and the range that an f64 needs, whatever `out` has.
template <std::size_t Row>
int compute_activation(mpfr_ptr out, const RealOperands& x, mpfr_rnd_t mode) {
  std::vector<Real> operands(activations()[Row].arity, Real(mpfr_get_prec(out)));
  for (std::size_t i = 0; i < operands.size(); ++i) mpfr_set(operands[i].get(), x.at(i), MPFR_RNDN);
  return mpfr_set(out, exact_value(definition_of(activations()[Row]), operands, formats::f64).get(), mode);
}

}  // namespace

int Terms::add(Term term) {
  term.is_constant =
      term.operand < 0 && std::ranges::all_of(term.arguments, [&](int own) { return all_[own].is_constant; });
  const auto same = std::ranges::find_if(all_, [&](const Term& other) {
    return other.function == term.function && other.cast == term.cast && other.operand == term.operand &&
           other.number == term.number && std::signbit(other.number) == std::signbit(term.number) &&
           other.arguments == term.arguments;
  });
  if (same != all_.end()) return static_cast<int>(same - all_.begin());
  all_.push_back(std::move(term));
  return size() - 1;
}

int Terms::call(std::string_view function, std::vector<int> arguments) {
  if (function == "fabs") function = "abs";
  for (const auto table : {arithmetic_functions, all_functions, choosing_functions}) {
    if (const auto found = std::ranges::find(table(), function, &Function::name); found != table().end())
      return add({.function = &*found, .arguments = std::move(arguments)});
  }
  throw std::logic_error("no function is named " + std::string(function));
}

const Definition& definition_of(const Function& function) {
  return defined_by(function.expression).definition;
}

const Function& function_defined_by(std::string_view expression) { return defined_by(expression).function; }

std::span<const Function> activations() {
  static constexpr auto all = std::to_array<Function>({
      {"gelu", 1, compute_activation<0>, true, "x*erfc(-x*sqrt(0.5))*0.5"},
      {"gelu_tanh", 1, compute_activation<1>, true, "x/(1 + exp(-sqrt(8/pi)*(x + 44715/1000000*x*x*x)))"},
      {"silu", 1, compute_activation<2>, true, "x/(1 + exp(-x))"},
      {"sigmoid", 1, compute_activation<3>, true, "1/(1 + exp(-x))"},
      {"softplus", 1, compute_activation<4>, true, "maximum(x, 0) + log1p(exp(-abs(x)))"},
      {"relu", 1, compute_activation<5>, false, "maximum(x, 0)"},
      {"clamp", 3, compute_activation<6>, false, "minimum(maximum(x, low), high)"},
  });
  return all;
}

}  // namespace lastbit
