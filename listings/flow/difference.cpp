#include "listings/flow/difference.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace lastbit::flow {
namespace {

bool is_instruction(const Node& node) {
  using enum Node::Kind;
  return node.kind == operation || node.kind == load || node.kind == store || node.kind == sum;
}

// A part of a result belongs to the instruction that gave it.
NodeId instruction_behind(const Graph& graph, NodeId id, NodeId otherwise) {
  if (graph.nodes[id].kind == Node::Kind::part) id = graph.input(id, 0);
  return is_instruction(graph.nodes[id]) ? id : otherwise;
}

bool is_operation(const Graph& graph, NodeId id) {
  return graph.nodes[instruction_behind(graph, id, id)].kind == Node::Kind::operation;
}

NodeIds certain_inputs(const Graph& graph, NodeId id) {
  NodeIds inputs;
  for (const NodeId input : graph.inputs(id)) {
    if (graph.nodes[input].kind != Node::Kind::doubtful) inputs.push_back(input);
  }
  return inputs;
}

// Walks both graphs from their roots, and takes two nodes to be equal while their inputs are being compared.
class Walk {
 public:
  Walk(const Side& before, const Side& after)
      : before_(before),
        after_(after),
        old_hashes_(node_hashes(before.graph(), {.skips_doubtful = true}, before.symbols)),
        new_hashes_(node_hashes(after.graph(), {.skips_doubtful = true}, after.symbols)) {}

  std::optional<Difference> run() {
    const NodeId a = before_.graph().root();
    const NodeId b = after_.graph().root();
    const std::size_t most_pairs = 4 * (std::size_t{a} + b + 2);
    for (pending_ = {{a, b, a, b}}; !pending_.empty() && seen_.size() < most_pairs;) {
      const Difference pair = pending_.back();
      pending_.pop_back();
      if (seen_.emplace(pair.before, pair.after).second) visit(pair);
    }
    return best_;
  }

 private:
  [[nodiscard]] bool look_alike(const Node& a, const Node& b) const {
    if (a.kind != b.kind || a.size != b.size) return false;
    if (a.kind == Node::Kind::symbol) return before_.symbols(a.value) == after_.symbols(b.value);
    return a.value == b.value && (a.op == nullptr || a.op->hash == b.op->hash);
  }

  [[nodiscard]] auto rank_of(const Difference& own) const {
    const bool is_float =
        before_.graph().nodes[own.user_before].is_float() || after_.graph().nodes[own.user_after].is_float();
    return std::tuple(!is_float, own.user_after, own.after);
  }

  // Puts equal inputs opposite one another, where their order is free.
  void align(const NodeIds& a, NodeIds& b, std::size_t count) const {
    count = std::min({count, a.size(), b.size()});
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = 0; j < count && old_hashes_[a[i]] != new_hashes_[b[i]]; ++j) {
        if (old_hashes_[a[i]] == new_hashes_[b[j]] && old_hashes_[a[j]] != new_hashes_[b[j]])
          std::swap(b[i], b[j]);
      }
    }
  }

  void visit(Difference pair) {
    const Node& a = before_.graph().nodes[pair.before];
    const Node& b = after_.graph().nodes[pair.after];
    const NodeIds old_inputs = certain_inputs(before_.graph(), pair.before);
    NodeIds new_inputs = certain_inputs(after_.graph(), pair.after);
    const bool is_alike = look_alike(a, b);
    // Where the instructions themselves are the same, what differs is their operands.
    const bool are_operations =
        is_operation(before_.graph(), pair.before) && is_operation(after_.graph(), pair.after);
    if (is_alike ? is_instruction(a) : are_operations || a.is_float() || b.is_float()) {
      pair.user_before = instruction_behind(before_.graph(), pair.before, pair.user_before);
      pair.user_after = instruction_behind(after_.graph(), pair.after, pair.user_after);
    }
    const bool differs = !is_alike || old_inputs.size() != new_inputs.size();
    if (differs && (!best_ || rank_of(pair) < rank_of(*best_))) best_ = pair;
    if (!is_alike) return;
    align(old_inputs, new_inputs,
          a.kind == Node::Kind::sum ? a.input_count : (a.op == nullptr ? 0 : a.op->commuting));
    for (std::size_t i = std::min(old_inputs.size(), new_inputs.size()); i-- > 0;)
      pending_.push_back({old_inputs[i], new_inputs[i], pair.user_before, pair.user_after});
  }

  const Side& before_;
  const Side& after_;
  std::vector<Hash> old_hashes_;
  std::vector<Hash> new_hashes_;
  std::vector<Difference> pending_;
  std::set<std::pair<NodeId, NodeId>> seen_;
  std::optional<Difference> best_;
};

}  // namespace

std::optional<Difference> first_difference(const Side& before, const Side& after) {
  return Walk(before, after).run();
}

}  // namespace lastbit::flow
