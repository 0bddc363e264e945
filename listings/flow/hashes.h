// Hashes of the values in a graph. Values with equal hashes are equal, but for what the view overlooks.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "listings/flow/program.h"

namespace lastbit::flow {

struct View {
  bool skips_doubtful = false;   // Registers that may not be arguments or results, data that may not be read.
  bool reorders_memory = false;  // As if no two addresses overlapped.
  bool swaps_operands = false;   // Of floating-point sums and products.
  bool splits_fmas = false;      // Into a product and a sum; it swaps operands too.
  bool forgets_integers = false;  // Leaves the arithmetic, and the arguments that its loads start from.
};

using SymbolHashes = std::function<Hash(DefinitionId)>;

// A hash for each node. Values that come round a loop are left out.
std::vector<Hash> node_hashes(const Graph& graph, View view, const SymbolHashes& symbols);

// A hash of the whole graph, loops included.
Hash graph_hash(const Graph& graph, View view, const SymbolHashes& symbols);

// Where fmas are split: the hash of the product in this fma. Its lowest bit, like that of a sum, is its sign.
Hash product_hash(const Graph& graph, NodeId id, const std::vector<Hash>& hashes);

// The value that a node is the negation of, if it is one.
std::optional<NodeId> negated_by(const Graph& graph, NodeId id);

}  // namespace lastbit::flow
