// Finds where two graphs that are not the same first part ways.
#pragma once

#include <optional>

#include "listings/flow/hashes.h"

namespace lastbit::flow {

// A definition, and the hashes of those that it uses.
struct Side {
  const Definition& definition;
  SymbolHashes symbols;

  [[nodiscard]] const Graph& graph() const { return definition.graph; }
  [[nodiscard]] const Line& line_of(NodeId id) const { return definition.lines.at(graph().nodes[id].line); }
};

struct Difference {
  // The nodes that differ, and the instructions that they are or feed.
  NodeId before = 0;
  NodeId after = 0;
  NodeId user_before = 0;
  NodeId user_after = 0;
};

// Prefers one in floating-point arithmetic, and then the earliest. Doubtful values are left out.
std::optional<Difference> first_difference(const Side& before, const Side& after);

}  // namespace lastbit::flow
