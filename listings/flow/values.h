// Makes the nodes of a graph. Equal values get one node, and only rules that keep every bit are applied.
#pragma once

#include <optional>
#include <utility>

#include "listings/flow/graph.h"

namespace lastbit::flow {

// Node 0, which stands for no value.
inline constexpr NodeId unset = 0;

struct Address {
  NodeId base = unset;
  std::int64_t offset = 0;
};

class Values {
 public:
  Values();

  NodeId node(Node node, std::span<const NodeId> inputs = {});
  NodeId number(std::uint64_t bits, std::uint32_t size);
  NodeId part(NodeId whole, std::uint32_t offset, std::uint32_t size);
  NodeId join(const NodeIds& parts);
  NodeId sum(const std::vector<std::pair<NodeId, std::uint64_t>>& terms, std::uint32_t size);
  NodeId operation(const Operator* op, NodeIds inputs, std::uint32_t size);
  NodeId select(NodeId condition, NodeId if_true, NodeId if_false);
  // What a value is wherever the condition has that truth.
  [[nodiscard]] NodeId given(NodeId value, NodeId condition, bool truth) const;

  Address address(NodeId value);
  // Each is of at most one cell. A load skips the stores that cannot overlap it, and such stores are sorted.
  NodeId load(NodeId memory, Address from, std::uint32_t size);
  NodeId store(NodeId memory, Address to, NodeId value, NodeId condition);

  [[nodiscard]] Node at(NodeId id) const { return graph.nodes[id]; }

  Graph graph;
  std::uint32_t line = 0;  // Given to new nodes.

 private:
  [[nodiscard]] NodeIds inputs_of(NodeId id) const;
  [[nodiscard]] std::size_t slot_for(const Node& node, std::span<const NodeId> inputs) const;
  [[nodiscard]] bool implies(NodeId narrow, NodeId wide, int depth = 0) const;
  std::optional<NodeId> fused(NodeId low, NodeId high);
  std::optional<NodeId> simplified_logic(Meaning meaning, NodeId a, NodeId b);

  NodeIds table_;  // Open addressing; `unset` is a free slot.
  std::size_t entries_ = 0;
};

}  // namespace lastbit::flow
