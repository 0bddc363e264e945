#include "listings/flow/graph.h"

#include <algorithm>
#include <set>

namespace lastbit::flow {
namespace {

bool only_carries(const Node& node) {
  using enum Node::Kind;
  return node.kind == part || node.kind == join || node.kind == merge || node.kind == loop ||
         node.kind == possible || node.kind == doubtful;
}

// Marks all that the marked nodes depend on, through those nodes that pass the test.
template <class Test>
void spread(const Graph& graph, std::vector<bool>& marks, Test passes) {
  NodeIds pending;
  for (NodeId id = 0; id < marks.size(); ++id) {
    if (marks[id]) pending.push_back(id);
  }
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (!passes(graph.nodes[id])) continue;
    for (const NodeId input : graph.inputs(id)) {
      if (!marks[input]) pending.push_back(input);
      marks[input] = true;
    }
  }
}

// A compiler computes nothing in vain, so a value that nothing else uses is there as an argument or a result.
std::vector<bool> otherwise_unused(const Graph& graph) {
  std::vector<bool> used(graph.nodes.size());
  for (NodeId id = 0; id < used.size(); ++id) {
    if (only_carries(graph.nodes[id])) continue;
    for (const NodeId input : graph.inputs(id)) {
      const Node::Kind kind = graph.nodes[input].kind;
      if (kind != Node::Kind::possible && kind != Node::Kind::doubtful) used[input] = true;
    }
  }
  spread(graph, used, only_carries);
  std::vector<bool> unused(used.size());
  // The second round is for values that come round a loop.
  for (int round = 0; round < 2; ++round) {
    for (NodeId id = 0; id < used.size(); ++id) {
      const Node& node = graph.nodes[id];
      if (only_carries(node)) {
        unused[id] = !used[id] && std::ranges::any_of(graph.inputs(id), [&](NodeId i) { return unused[i]; });
      } else if (node.kind == Node::Kind::number) {
        unused[id] = node.value != 0;
      } else {
        unused[id] = !used[id] && node.kind != Node::Kind::entry && node.kind != Node::Kind::undefined;
      }
    }
  }
  // An argument that is moved whole to another register was moved for a reason.
  for (NodeId id = 0; id < used.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (node.kind == Node::Kind::entry && node.value % 64 == 0) unused[id] = !used[id];
  }
  return unused;
}

void judge_possible_uses(Graph& graph) {
  const std::vector<bool> unused = otherwise_unused(graph);
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    std::set<NodeId> seen;
    for (const NodeId input : graph.inputs(id)) {
      if (graph.nodes[input].kind != Node::Kind::possible) continue;
      const NodeId value = graph.input(input, 0);
      if (!unused[value] || !seen.insert(value).second) graph.nodes[input].kind = Node::Kind::doubtful;
    }
  }
}

}  // namespace

NodeId Graph::append(Node node, std::span<const NodeId> inputs) {
  node.first_input = edges.size();
  node.input_count = inputs.size();
  edges.insert(edges.end(), inputs.begin(), inputs.end());
  nodes.push_back(node);
  return nodes.size() - 1;
}

Graph pruned(const Graph& graph, NodeId root) {
  std::vector<bool> live(graph.nodes.size());
  live[root] = true;
  spread(graph, live, [](const Node&) { return true; });
  Graph kept;
  NodeIds new_ids(graph.nodes.size());
  for (NodeId id = 0; id <= root; ++id) {
    if (live[id]) new_ids[id] = kept.append(graph.nodes[id], graph.inputs(id));
  }
  for (NodeId& edge : kept.edges) edge = new_ids[edge];
  judge_possible_uses(kept);
  return kept;
}

}  // namespace lastbit::flow
