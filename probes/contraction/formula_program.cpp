#include "probes/contraction/evaluation.h"

#include "semantics/expression.h"

namespace lastbit {
namespace {

using kernels::StepKind;

std::optional<kernels::U8> append_steps(kernels::Program& program, const Node& node) {
  static const std::map<Op, StepKind> kinds{
      {Op::cast, StepKind::copy},         {Op::negate, StepKind::negate},     {Op::add, StepKind::add},
      {Op::subtract, StepKind::subtract}, {Op::multiply, StepKind::multiply}, {Op::fma, StepKind::fma}};
  if (node.op == Op::variable) return static_cast<kernels::U8>(node.text.at(0) - 'a');
  if (!kinds.contains(node.op) || *node.type == long_double) return std::nullopt;
  kernels::Step step{kinds.at(node.op), {}, precision_of(*node.type)};
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    const std::optional<kernels::U8> operand = append_steps(program, *node.operands[i]);
    if (!operand) return std::nullopt;
    step.operands[i] = *operand;
  }
  if (program.length == kernels::most_numbers) return std::nullopt;
  program.steps[program.length] = step;
  return static_cast<kernels::U8>(program.inputs + program.length++);
}

}  // namespace

Bindings bindings_of(const std::vector<Value>& row) {
  Bindings bindings;
  for (const Value value : row)
    bindings.emplace(std::string(1, static_cast<char>('a' + bindings.size())), value);
  return bindings;
}

std::vector<Evaluation> evaluations_of(const Formula& formula, std::size_t meaning) {
  const Bindings ones = bindings_of(std::vector(formula.variables, one(*formula.format)));
  return enumerate_evaluations(parse_expression(formula.meanings.at(meaning), ones)).all;
}

kernels::Precision precision_of(const Format& format) {
  return {format.fraction_bits, format.bias, format.width()};
}

std::optional<kernels::Program> program_of(const Expression& tree, std::size_t variables) {
  kernels::Program program{.inputs = static_cast<unsigned>(variables), .result = precision_of(*tree->type)};
  return append_steps(program, *tree) ? std::optional(program) : std::nullopt;
}

}  // namespace lastbit
