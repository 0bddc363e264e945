#include "listings/flow/digests.h"

#include <algorithm>
#include <map>

namespace lastbit::flow {

Digests::Digests(Program& program, View view, const std::set<std::string>& names)
    : program_(program), view_(view) {
  std::map<Hash, Hash> ranks;
  for (const Variable& variable : program.variables) {
    const Hash kind = mix(variable.contents, names.contains(variable.name) ? hash_text(variable.name) : 0);
    identities_.push_back(mix(kind, ranks[kind]++));
  }
}

Hash Digests::of(DefinitionId id) {
  if (!states_.contains(id)) visit(id);
  return states_[id].hash;
}

const Strings& Digests::gaps(DefinitionId id) {
  of(id);
  return states_[id].gaps;
}

// Tarjan's search for strongly connected components, with a stack of its own as call chains can be long.
void Digests::visit(DefinitionId start) {
  std::vector<std::pair<DefinitionId, std::size_t>> path;
  std::vector<DefinitionId> open;
  const auto enter = [&](DefinitionId id) {
    const auto order = static_cast<std::uint32_t>(states_.size());
    states_[id] = {order, order};
    path.emplace_back(id, 0);
    open.push_back(id);
  };
  enter(start);
  while (!path.empty()) {
    const auto [id, tried] = path.back();
    State& state = states_[id];
    const std::vector<DefinitionId>& uses = program_.at(id).uses;
    if (tried == uses.size()) {
      path.pop_back();
      if (state.lowest != state.order) continue;
      const auto first = std::ranges::find(open, id);
      finish({first, open.end()});
      open.erase(first, open.end());
    } else if (const auto used = states_.find(uses[tried]); used == states_.end()) {
      enter(uses[tried]);
    } else {
      if (!used->second.is_done) state.lowest = std::min(state.lowest, used->second.lowest);
      ++path.back().second;
    }
  }
}

Hash Digests::own_hash(DefinitionId id) {
  const Definition& definition = program_.at(id);
  Hash hash = graph_hash(definition.graph, view_, [&](DefinitionId used) { return states_[used].hash; });
  if (definition.variable >= 0) hash = mix(hash, identities_.at(definition.variable));
  if (definition.gaps.empty()) return hash;
  // What was not understood counts letter for letter.
  for (const Line& line : definition.lines) hash = mix(hash, hash_text(line.text));
  for (const DefinitionId used : definition.uses) hash = mix(hash, states_[used].hash);
  return hash;
}

// Definitions that use one another are refined together, as the values of a loop are.
void Digests::finish(const std::vector<DefinitionId>& cycle) {
  constexpr std::size_t most_gaps = 8;
  const std::vector<DefinitionId>& uses = program_.at(cycle.front()).uses;
  const bool is_recursive = cycle.size() > 1 || std::ranges::count(uses, cycle.front()) != 0;
  std::set<Hash> classes;
  for (std::size_t known = 0;; known = classes.size()) {
    std::vector<Hash> next;
    next.reserve(cycle.size());
    for (const DefinitionId id : cycle) next.push_back(mix(states_[id].hash, own_hash(id)));
    for (std::size_t i = 0; i < cycle.size(); ++i) states_[cycle[i]].hash = next[i];
    classes = {next.begin(), next.end()};
    if (!is_recursive || classes.size() <= known) break;
  }
  Hash all = 0;
  for (const Hash own : classes) all = mix(all, own);
  Strings gaps;
  for (const DefinitionId id : cycle) append_each_once(gaps, program_.at(id).gaps);
  for (const DefinitionId id : cycle) {
    for (const DefinitionId used : program_.at(id).uses) append_each_once(gaps, states_[used].gaps);
  }
  gaps.resize(std::min(gaps.size(), most_gaps));
  for (const DefinitionId id : cycle) {
    State& state = states_[id];
    state = {state.order, state.lowest, true, mix(state.hash, all), gaps};
  }
}

}  // namespace lastbit::flow
