// Builds the graph by optimistic value numbering, after Simpson's "Value-Driven Redundancy Elimination":
// every cell is taken to keep its value round a loop, and the blocks are run again while some cell does not.
#include <algorithm>
#include <set>

#include "listings/flow/blocks.h"
#include "listings/flow/machine.h"
#include "listings/flow/program.h"

namespace lastbit::flow {
namespace {

constexpr int most_passes = 100;

// For each block, the cells that change on some way back to it.
using Varying = std::vector<std::set<std::uint32_t>>;

class Pass {
 public:
  Pass(const Code& code, const std::vector<Block>& blocks, Varying& varying, StackSlots* slots)
      : code_(code),
        blocks_(blocks),
        varying_(varying),
        machine_(code, values_, slots),
        starts_(blocks.size()),
        ends_(blocks.size()) {}

  // Nothing if more cells were found to vary.
  std::optional<Graph> run() {
    const Operator* meeting = code_.program().intern({"ways meet"});
    NodeIds points;
    for (std::uint32_t i = 0; i < blocks_.size(); ++i) {
      const Block& block = blocks_[i];
      machine_.region = block.region;
      if (block.begin != block.end) values_.line = code_.steps[block.begin].line;
      if (i != 0) enter(i);
      if (block.ways_in.size() > 1) {
        starts_[i] = machine_.cells;
        NodeIds inputs = machine_.surroundings();
        for (const Way& way : block.ways_in) inputs.push_back(values_.number(way.region, cell_bytes));
        points.push_back(values_.operation(meeting, inputs, cell_bytes));
      }
      for (std::uint32_t step = block.begin; step < block.end; ++step) {
        if (const NodeId point = machine_.run(code_.steps[step]); point != unset) points.push_back(point);
      }
      ends_[i] = machine_.cells;
    }
    if (found_more_varying()) return std::nullopt;
    close_loops();
    const Node root{Node::Kind::operation, cell_bytes, 0, code_.program().intern({"function"})};
    return pruned(values_.graph, values_.graph.append(root, points));
  }

 private:
  struct Loop {
    NodeId node;
    std::uint32_t block;
    std::uint32_t cell;
  };

  void enter(std::uint32_t index) {
    const Block& block = blocks_[index];
    std::vector<const Cells*> earlier;
    for (const Way& way : block.ways_in) {
      if (way.block < index) earlier.push_back(&ends_[way.block]);
    }
    machine_.cells = *earlier.front();
    std::vector<std::uint32_t> differing;
    for (const Cells* other : earlier) other->add_differences(*earlier.front(), differing);
    std::ranges::sort(differing);
    differing.erase(std::ranges::unique(differing).begin(), differing.end());
    for (const std::uint32_t cell : differing) machine_.cells.set(cell, merged(block, earlier, cell));
    for (const std::uint32_t cell : varying_[index]) {
      const Node node{Node::Kind::loop, cell_bytes, block.region, nullptr, values_.line};
      loops_.push_back({values_.graph.append(node, NodeIds(block.ways_in.size())), index, cell});
      machine_.cells.set(cell, loops_.back().node);
    }
  }

  NodeId merged(const Block& block, const std::vector<const Cells*>& earlier, std::uint32_t cell) {
    NodeIds inputs;
    inputs.reserve(earlier.size());
    for (const Cells* state : earlier) inputs.push_back(machine_.value_in(*state, cell));
    if (std::ranges::count(inputs, inputs.front()) == std::ssize(inputs)) return inputs.front();
    return values_.node({Node::Kind::merge, cell_bytes, block.region}, inputs);
  }

  bool found_more_varying() {
    bool found = false;
    for (std::uint32_t i = 0; i < blocks_.size(); ++i) {
      for (const Way& way : blocks_[i].ways_in) {
        if (way.block < i) continue;
        std::vector<std::uint32_t> differing;
        ends_[way.block].add_differences(starts_[i], differing);
        for (const std::uint32_t cell : differing) {
          if (machine_.value_in(ends_[way.block], cell) != machine_.value_in(starts_[i], cell))
            found = varying_[i].insert(cell).second || found;
        }
      }
    }
    return found;
  }

  void close_loops() {
    for (const Loop& loop : loops_) {
      std::uint32_t edge = values_.at(loop.node).first_input;
      for (const Way& way : blocks_[loop.block].ways_in) {
        const NodeId value = machine_.value_in(ends_[way.block], loop.cell);
        values_.graph.edges[edge++] = value;
      }
    }
  }

  const Code& code_;
  const std::vector<Block>& blocks_;
  Varying& varying_;
  Values values_;
  Machine machine_;
  std::vector<Cells> starts_;
  std::vector<Cells> ends_;
  std::vector<Loop> loops_;
};

std::optional<Graph> settled(const Code& code, const std::vector<Block>& blocks, StackSlots* slots) {
  Varying varying(blocks.size());
  for (int pass = 0; pass < most_passes; ++pass) {
    if (std::optional<Graph> graph = Pass(code, blocks, varying, slots).run()) return graph;
  }
  return std::nullopt;
}

std::uint32_t cells_used_by(const Code& code) {
  std::uint64_t end = first_register;
  for (const Step& step : code.steps) {
    for (const Operands* operands : {&step.inputs, &step.outputs}) {
      for (const Operand& operand : *operands) {
        if (operand.kind == Operand::Kind::bytes) end = std::max(end, operand.value + operand.size);
      }
    }
  }
  return (end / cell_bytes) + 1;
}

}  // namespace

Graph graph_of(Code& code) {
  code.end("end of the code");
  const std::vector<Block> blocks = blocks_of(code);
  // Slots of the stack are as good as registers, unless an address in it is used for anything else.
  StackSlots slots{.first_cell = cells_used_by(code)};
  std::optional<Graph> graph = code.frame_is_shared ? std::nullopt : settled(code, blocks, &slots);
  const auto is_frame = [](const Node& node) { return node.kind == Node::Kind::frame; };
  if (!graph || std::ranges::any_of(graph->nodes, is_frame)) graph = settled(code, blocks, nullptr);
  if (graph) return std::move(*graph);
  code.gap("loops that lastbit cannot follow");
  return {.nodes = {Node{}}};
}

}  // namespace lastbit::flow
