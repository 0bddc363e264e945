// What a function computes, as a graph of values. Registers, copies, spills and the order of independent
// instructions have left no trace in it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "listings/flow/code.h"

namespace lastbit::flow {

using NodeId = std::uint32_t;
using NodeIds = std::vector<NodeId>;

struct Node {
  // What `value` and the inputs are follows each.
  enum class Kind : std::uint8_t {
    number,     // its bits
    named,      // the name's hash
    symbol,     // the definition's index
    entry,      // the offset of a register or stack slot, as it was on entry
    frame,      //
    undefined,  //
    part,       // the offset in the one input
    join,       // inputs from the lowest bytes up
    scaled,     // the factor of the one input
    sum,        // a constant, to which the inputs are added
    operation,  //
    select,     // a condition, the value if it is true, and if it is false
    merge,      // the region; a value for each way into it
    loop,       // the same where some ways lead back. Only these inputs may come later in the graph.
    load,       // an offset; the memory and a base address
    store,      // an offset; the memory, a base address, the value, and a condition if there is one
    possible,   // where a possible argument or result is; its value
    doubtful,   // the same, where the value has some other reason to be there
  };
  Kind kind = Kind::undefined;
  std::uint32_t size = cell_bytes;
  std::uint64_t value = 0;
  const Operator* op = nullptr;
  std::uint32_t line = 0;
  std::uint32_t first_input = 0;
  std::uint32_t input_count = 0;

  [[nodiscard]] Meaning meaning() const { return op == nullptr ? Meaning::other : op->meaning; }
  [[nodiscard]] bool is_float() const { return op != nullptr && op->is_float; }
};

// The last node is the root. Its inputs are every branch, merge and exit, each with the state of memory
// there.
struct Graph {
  std::vector<Node> nodes;
  NodeIds edges;

  [[nodiscard]] std::span<const NodeId> inputs(NodeId id) const {
    return std::span(edges).subspan(nodes[id].first_input, nodes[id].input_count);
  }
  [[nodiscard]] NodeId input(NodeId id, std::size_t i) const { return edges[nodes[id].first_input + i]; }
  [[nodiscard]] NodeId root() const { return nodes.size() - 1; }
  NodeId append(Node node, std::span<const NodeId> inputs);
};

// Adds to the code's gaps if it cannot be followed.
Graph graph_of(Code& code);

// Only what `root` depends on, and with each possible argument or result judged.
Graph pruned(const Graph& graph, NodeId root);

}  // namespace lastbit::flow
