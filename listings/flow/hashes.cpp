#include "listings/flow/hashes.h"

#include <algorithm>

namespace lastbit::flow {
namespace {

constexpr Hash sign_bit = 1;

Hash with_sign(Hash magnitude, Hash sign) { return (magnitude & ~sign_bit) | (sign & sign_bit); }

Hash signed_input(const Graph& graph, NodeId id, unsigned i, const std::vector<Hash>& hashes) {
  return hashes[graph.input(id, i)] ^ (graph.nodes[id].op->negated >> i & sign_bit);
}

Hash kind_of_arithmetic(const Node& node, Meaning meaning) {
  const std::string& variant = node.op->variant;
  return mix(mix(static_cast<Hash>(meaning), node.size), variant.empty() ? 0 : hash_text(variant));
}

// -a - b is -(a + b).
Hash sum_hash(const Node& node, Hash a, Hash b) {
  if (a > b) std::swap(a, b);
  const Hash sign = a & sign_bit;
  return with_sign(mix(mix(kind_of_arithmetic(node, Meaning::add), a ^ sign), b ^ sign), sign);
}

std::vector<Hash> distinct(std::vector<Hash> hashes) {
  std::ranges::sort(hashes);
  hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
  return hashes;
}

class Hasher {
 public:
  Hasher(const Graph& graph, View view, const SymbolHashes& symbols)
      : hashes(graph.nodes.size()), graph_(graph), view_(view), symbols_(symbols), sources_(hashes.size()) {
    for (NodeId id = 0; id < hashes.size(); ++id) {
      if (graph.nodes[id].kind != Node::Kind::loop) continue;
      loops_.push_back(id);
      hashes[id] = mix(graph.nodes[id].value, 0);
    }
    hash_the_rest();
  }

  // Takes each loop's value once more round its loop, and gives the distinct hashes that they then have.
  std::vector<Hash> go_round() {
    std::vector<Hash> next;
    next.reserve(loops_.size());
    for (const NodeId id : loops_) next.push_back(mix(hashes[id], plain(id)));
    for (std::size_t i = 0; i < loops_.size(); ++i) hashes[loops_[i]] = next[i];
    hash_the_rest();
    // What only doubtful values use is left out with them.
    if (view_.skips_doubtful) {
      next.clear();
      for (const NodeId id : certain_loops()) next.push_back(hashes[id]);
    }
    return distinct(next);
  }

  [[nodiscard]] bool has_loops() const { return !loops_.empty(); }

  std::vector<Hash> hashes;

 private:
  [[nodiscard]] NodeIds certain_loops() const {
    std::vector<bool> seen(hashes.size());
    NodeIds found;
    for (NodeIds pending{graph_.root()}; !pending.empty();) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (seen[id] || graph_.nodes[id].kind == Node::Kind::doubtful) continue;
      seen[id] = true;
      if (graph_.nodes[id].kind == Node::Kind::loop) found.push_back(id);
      pending.insert(pending.end(), graph_.inputs(id).begin(), graph_.inputs(id).end());
    }
    return found;
  }

  void hash_the_rest() {
    for (NodeId id = 0; id < hashes.size(); ++id) {
      if (view_.forgets_integers) {
        hashes[id] = loose(id);
      } else if (graph_.nodes[id].kind != Node::Kind::loop) {
        hashes[id] = exact(id);
      }
    }
  }

  Hash plain(NodeId id) {
    const Node& node = graph_.nodes[id];
    inputs_.clear();
    for (const NodeId input : graph_.inputs(id)) {
      if (!view_.skips_doubtful || graph_.nodes[input].kind != Node::Kind::doubtful)
        inputs_.push_back(hashes[input]);
    }
    std::size_t commuting = node.op == nullptr ? 0 : node.op->commuting;
    if (node.kind == Node::Kind::sum) commuting = inputs_.size();
    const bool is_symmetric = node.meaning() == Meaning::multiply || node.meaning() == Meaning::fma ||
                              (node.meaning() == Meaning::add && node.op->negated == 0);
    if (view_.swaps_operands && is_symmetric) commuting = 2;
    std::sort(inputs_.begin(), inputs_.begin() + static_cast<long>(std::min(commuting, inputs_.size())));
    const Node::Kind kind = node.kind == Node::Kind::doubtful ? Node::Kind::possible : node.kind;
    Hash hash =
        mix((Hash{node.size} << 8U) + static_cast<Hash>(kind), node.op == nullptr ? 0 : node.op->hash);
    hash = mix(hash, node.kind == Node::Kind::symbol ? symbols_(node.value) : node.value);
    for (const Hash input : inputs_) hash = mix(hash, input);
    return hash;
  }

  std::optional<Hash> split(NodeId id) {
    const Node& node = graph_.nodes[id];
    if (const std::optional<NodeId> positive = negated_by(graph_, id)) return hashes[*positive] ^ sign_bit;
    if (node.kind == Node::Kind::number && (node.size == 4 || node.size == 8)) {
      const unsigned top = (8 * node.size) - 1;
      return with_sign(mix(node.size, node.value & ~(Hash{1} << top)), node.value >> top);
    }
    const auto input = [&](unsigned i) { return signed_input(graph_, id, i, hashes); };
    if (node.meaning() == Meaning::add && node.input_count >= 2) return sum_hash(node, input(0), input(1));
    if (node.meaning() == Meaning::multiply && node.input_count >= 2) return product_hash(graph_, id, hashes);
    if (node.meaning() == Meaning::fma && node.input_count >= 3)
      return sum_hash(node, product_hash(graph_, id, hashes), input(2));
    return std::nullopt;
  }

  Hash exact(NodeId id) {
    const Node& node = graph_.nodes[id];
    if (const std::optional<Hash> hash = view_.splits_fmas ? split(id) : std::nullopt) return *hash;
    if (!view_.reorders_memory) return plain(id);
    // Here the source of a memory is the hash that it had before its latest run of stores.
    if (node.kind != Node::Kind::load && node.kind != Node::Kind::store) return plain(id);
    const NodeId memory = graph_.input(id, 0);
    sources_[id] = graph_.nodes[memory].kind == Node::Kind::store ? sources_[memory] : hashes[memory];
    Hash access = mix(mix(sources_[id], node.size), node.value);
    for (const NodeId input : graph_.inputs(id).subspan(1)) access = mix(access, hashes[input]);
    return node.kind == Node::Kind::load ? access : hashes[memory] + access;
  }

  // Here the sources of a value are the arguments and symbols that it comes from, as a Bloom filter.
  Hash loose(NodeId id) {
    using enum Node::Kind;
    const Node& node = graph_.nodes[id];
    for (const NodeId input : graph_.inputs(id).subspan(node.kind == load ? 1 : 0)) {
      if (input < id) sources_[id] |= sources_[input];
    }
    if (node.kind == entry || node.kind == named || node.kind == symbol || node.kind == load) {
      const Hash own = node.kind == load ? mix(sources_[id], node.value) : plain(id);
      sources_[id] = Hash{1} << (own % 64) | Hash{1} << (own / 64 % 64) | Hash{1} << (own / 4096 % 64);
      return own;
    }
    if (node.kind == loop || node.kind == merge) return mix(sources_[id], 0);
    if (node.kind == select) return hashes[graph_.input(id, 1)] + hashes[graph_.input(id, 2)];
    if (const std::optional<Hash> hash = split(id)) return *hash;
    if (node.kind != operation || node.is_float()) return plain(id);
    return mix(sources_[id], node.op->hash);
  }

  const Graph& graph_;
  View view_;
  const SymbolHashes& symbols_;
  std::vector<Hash> sources_;
  NodeIds loops_;
  std::vector<Hash> inputs_;
};

// The value whose top bit this node flips.
std::optional<NodeId> sign_flipped_by(const Graph& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  if (node.meaning() != Meaning::bit_xor || node.input_count != 2 || node.size > 8) return std::nullopt;
  for (const unsigned i : {0U, 1U}) {
    const Node& mask = graph.nodes[graph.input(id, i)];
    if (mask.kind == Node::Kind::number && mask.value == Hash{1} << ((8 * node.size) - 1))
      return graph.input(id, 1 - i);
  }
  return std::nullopt;
}

}  // namespace

std::optional<NodeId> negated_by(const Graph& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  if (node.meaning() == Meaning::negate && node.input_count != 0) return graph.input(id, 0);
  if (node.kind != Node::Kind::join || node.input_count != 2) return sign_flipped_by(graph, id);
  // An f64 whose high half has its sign flipped.
  const NodeId low = graph.input(id, 0);
  const std::optional<NodeId> high = sign_flipped_by(graph, graph.input(id, 1));
  if (!high || graph.nodes[low].kind != Node::Kind::part || graph.nodes[*high].kind != Node::Kind::part ||
      graph.input(low, 0) != graph.input(*high, 0))
    return std::nullopt;
  return graph.input(low, 0);
}

Hash product_hash(const Graph& graph, NodeId id, const std::vector<Hash>& hashes) {
  const Hash a = signed_input(graph, id, 0, hashes);
  const Hash b = signed_input(graph, id, 1, hashes);
  const Hash kind = kind_of_arithmetic(graph.nodes[id], Meaning::multiply);
  return with_sign(mix(mix(kind, std::min(a, b) | sign_bit), std::max(a, b) | sign_bit), a ^ b);
}

std::vector<Hash> node_hashes(const Graph& graph, View view, const SymbolHashes& symbols) {
  return Hasher(graph, view, symbols).hashes;
}

// Once a further round tells no more values of loops apart, their hashes describe the loops in full: each
// says how one class of values follows from the others.
Hash graph_hash(const Graph& graph, View view, const SymbolHashes& symbols) {
  Hasher hasher(graph, view, symbols);
  std::vector<Hash> classes;
  for (std::size_t known = 0; hasher.has_loops(); known = classes.size()) {
    classes = hasher.go_round();
    if (classes.size() <= known) break;
  }
  Hash hash = hasher.hashes.back();
  for (const Hash own : classes) hash = mix(hash, own);
  return hash;
}

}  // namespace lastbit::flow
