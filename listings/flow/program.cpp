#include "listings/flow/program.h"

#include "listings/listing.h"

namespace lastbit::flow {

DefinitionId Program::declare(const std::string& key, Definition definition, Lift lift) {
  const auto [known, is_new] = ids_.try_emplace(key, definitions_.size());
  if (is_new) definitions_.emplace_back(std::move(definition), std::move(lift));
  return known->second;
}

DefinitionId Program::external(const std::string& symbol) {
  // A linked file adds the version of a symbol to its name.
  const std::string name = symbol.substr(0, symbol.find('@'));
  return declare("external " + name, {.kind = Definition::Kind::external, .name = readable_name(name)},
                 [name](Code& code) { code.end("external", {named(name)}); });
}

const Definition& Program::at(DefinitionId id) {
  auto& [definition, lift] = definitions_.at(id);
  if (!lift) return definition;
  Code code(*this);
  lift(code);
  definition.graph = graph_of(code);
  lift = nullptr;
  for (const Node& node : definition.graph.nodes) {
    if (node.kind == Node::Kind::symbol) definition.uses.push_back(node.value);
  }
  // Where there is a gap, the graph may lack what matters.
  for (const Step& step : code.steps) {
    for (const Operand& input : step.inputs) {
      if (!code.gaps.empty() && input.kind == Operand::Kind::symbol) definition.uses.push_back(input.value);
    }
  }
  definition.lines = std::move(code.lines);
  definition.gaps = std::move(code.gaps);
  return definition;
}

const Operator* Program::intern(const Operator& op) {
  const auto [known, is_new] = operators_.try_emplace(op.name, op);
  if (is_new) known->second.hash = hash_text(op.name);
  return &known->second;
}

}  // namespace lastbit::flow
