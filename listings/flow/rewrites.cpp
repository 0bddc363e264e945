#include "listings/flow/rewrites.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>

namespace lastbit::flow {
namespace {

// Formulas that are equal over the rationals are equal modulo a prime, and others almost never are.
constexpr Hash prime = (Hash{1} << 61U) - 1;

Hash times(Hash a, Hash b) {
  __extension__ using Wide = unsigned __int128;
  return static_cast<Hash>(Wide{a} * b % prime);
}

Hash minus(Hash a) { return (prime - a) % prime; }

Hash inverse(Hash a) {
  Hash result = 1;
  for (Hash exponent = prime - 2; exponent != 0; exponent >>= 1U, a = times(a, a)) {
    if ((exponent & 1U) != 0) result = times(result, a);
  }
  return result;
}

std::optional<double> constant_in(const Node& node) {
  if (node.kind != Node::Kind::number || (node.size != 4 && node.size != 8)) return std::nullopt;
  const double value = node.size == 8 ? std::bit_cast<double>(node.value)
                                      : std::bit_cast<float>(static_cast<std::uint32_t>(node.value));
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

// 2^61 is 1 modulo the prime.
Hash residue_of(double value) {
  int exponent = 0;
  const auto digits = static_cast<Hash>(std::ldexp(std::abs(std::frexp(value, &exponent)), 53));
  const Hash magnitude = times(digits, Hash{1} << static_cast<unsigned>((exponent - 53 + (61 * 32)) % 61));
  return value < 0 ? minus(magnitude) : magnitude;
}

bool is_arithmetic(const Node& node) {
  const Meaning meaning = node.meaning();
  return meaning >= Meaning::add && meaning <= Meaning::divide &&
         node.input_count >= (meaning == Meaning::fma ? 3U : 2U);
}

// What one side's arithmetic computes, with each fma as a product and a sum.
struct Formulas {
  explicit Formulas(const Side& side)
      : graph(side.graph()),
        hashes(node_hashes(graph, {.splits_fmas = true, .forgets_integers = true}, side.symbols)),
        residues(hashes.size()),
        sizes(hashes.size()),
        divisions(hashes.size()) {
    for (NodeId id = 0; id < hashes.size(); ++id) {
      const Node& node = graph.nodes[id];
      residues[id] = residue(id);
      if (!is_arithmetic(node)) continue;
      for (const NodeId input : graph.inputs(id)) {
        sizes[id] = std::min(sizes[id] + sizes[input], most_counted);
        divisions[id] += divisions[input];
      }
      sizes[id] += node.meaning() == Meaning::fma ? 2 : 1;
      if (node.meaning() == Meaning::divide) divisions[id] += mix(hashes[graph.input(id, 0)] | 1U, 0);
      by_residue[std::min(residues[id], minus(residues[id]))].push_back(id);
      ways[key(id)].emplace(node.meaning() == Meaning::fma ? product_hash(graph, id, hashes) | 1U : 0, id);
    }
  }

  // Whatever its sign.
  [[nodiscard]] Hash key(NodeId id) const { return hashes[id] | 1U; }

  [[nodiscard]] Hash residue(NodeId id) const {
    const Node& node = graph.nodes[id];
    if (const std::optional<double> constant = constant_in(node)) return residue_of(*constant);
    if (const std::optional<NodeId> positive = negated_by(graph, id)) return minus(residues[*positive]);
    if (node.meaning() == Meaning::convert && node.input_count != 0) return residues[graph.input(id, 0)];
    if (!is_arithmetic(node)) return hashes[id] % prime;
    const auto input = [&](unsigned i) {
      return (node.op->negated >> i & 1U) != 0 ? minus(residues[graph.input(id, i)])
                                               : residues[graph.input(id, i)];
    };
    if (node.meaning() == Meaning::add) return (input(0) + input(1)) % prime;
    if (node.meaning() != Meaning::divide)
      return (times(input(0), input(1)) + (node.meaning() == Meaning::fma ? input(2) : 0)) % prime;
    // A division by a constant is taken for a product with its rounded reciprocal.
    const double reciprocal = 1 / constant_in(graph.nodes[graph.input(id, 1)]).value_or(0);
    const double rounded = node.size == 4 ? static_cast<float>(reciprocal) : reciprocal;
    return times(input(0), std::isfinite(rounded) ? residue_of(rounded) : inverse(input(1)));
  }

  [[nodiscard]] bool divides_by_power_of_two(NodeId id) const {
    int exponent = 0;
    const std::optional<double> divisor = constant_in(graph.nodes[graph.input(id, 1)]);
    return graph.nodes[id].meaning() == Meaning::divide && divisor &&
           std::abs(std::frexp(*divisor, &exponent)) == 0.5;
  }

  static constexpr unsigned most_counted = 1000;

  const Graph& graph;
  std::vector<Hash> hashes;
  std::vector<Hash> residues;
  std::vector<unsigned> sizes;  // How many operations each formula has.
  std::vector<Hash> divisions;  // Stands for what it divides.
  std::map<Hash, NodeIds> by_residue;
  // For each formula, the product that is fused into it, or 0 for none.
  std::map<Hash, std::map<Hash, NodeId>> ways;
};

std::optional<NodeId> fused_only_in(const std::map<Hash, NodeId>& own, const std::map<Hash, NodeId>& other) {
  for (const auto& [product, id] : own) {
    if (product != 0 && !other.contains(product)) return id;
  }
  return std::nullopt;
}

void add_fusions(const Formulas& before, const Formulas& after, std::vector<Rewrite>& rewrites) {
  for (const auto& [key, ways] : after.ways) {
    const auto old = before.ways.find(key);
    if (old == before.ways.end()) continue;
    const std::optional<NodeId> lost = fused_only_in(old->second, ways);
    const std::optional<NodeId> gained = fused_only_in(ways, old->second);
    if (!lost && !gained) continue;
    const auto kind =
        !lost ? Rewrite::Kind::fused : (!gained ? Rewrite::Kind::unfused : Rewrite::Kind::fused_otherwise);
    rewrites.push_back(
        {kind, lost.value_or(old->second.begin()->second), gained.value_or(ways.begin()->second)});
  }
}

std::optional<Rewrite::Kind> kind_of_rewrite(const Formulas& before, NodeId a, const Formulas& after,
                                             NodeId b) {
  const Node& old = before.graph.nodes[a];
  const Node& now = after.graph.nodes[b];
  if (old.size != now.size) return Rewrite::Kind::other_format;
  if (old.op->variant != now.op->variant || before.divides_by_power_of_two(a) ||
      after.divides_by_power_of_two(b))
    return std::nullopt;
  const auto is_product_with_quotient = [](const Node& one, const Node& other) {
    return one.meaning() == Meaning::divide && other.meaning() != Meaning::divide;
  };
  if (before.divisions[a] != after.divisions[b] &&
      (is_product_with_quotient(old, now) || is_product_with_quotient(now, old)))
    return Rewrite::Kind::reciprocal;
  return std::max(before.sizes[a], after.sizes[b]) >= 2 ? std::optional(Rewrite::Kind::regrouped)
                                                        : std::nullopt;
}

// What follows from a value that is written otherwise is not reported again.
void add_other_formulas(const Formulas& before, const Formulas& after, std::vector<Rewrite>& rewrites) {
  std::vector<bool> follows(after.hashes.size());
  for (NodeId id = 0; id < follows.size(); ++id) {
    follows[id] = std::ranges::any_of(after.graph.inputs(id), [&](NodeId input) { return follows[input]; });
    if (follows[id] || !is_arithmetic(after.graph.nodes[id]) || after.residues[id] == 0 ||
        before.ways.contains(after.key(id)))
      continue;
    const auto equals = before.by_residue.find(std::min(after.residues[id], minus(after.residues[id])));
    if (equals == before.by_residue.end() || after.ways.contains(before.key(equals->second.front())))
      continue;
    follows[id] = true;
    if (const auto kind = kind_of_rewrite(before, equals->second.front(), after, id))
      rewrites.push_back({*kind, equals->second.front(), id});
  }
}

// A whole formula, of constants and of values that both sides have, that equals none of the other side's.
std::optional<NodeId> formula_only_in(const Formulas& own, const Formulas& other) {
  const std::set<Hash> shared(other.hashes.begin(), other.hashes.end());
  std::vector<bool> is_of_shared(own.hashes.size());
  std::vector<bool> is_part(own.hashes.size());
  for (NodeId id = 0; id < own.hashes.size(); ++id) {
    const Node& node = own.graph.nodes[id];
    const auto inputs = own.graph.inputs(id);
    const bool joins = is_arithmetic(node) || node.meaning() == Meaning::convert || negated_by(own.graph, id);
    is_of_shared[id] = joins ? std::ranges::all_of(inputs, [&](NodeId input) { return is_of_shared[input]; })
                             : node.kind == Node::Kind::number || shared.contains(own.hashes[id]);
    for (const NodeId input : inputs) is_part[input] = is_part[input] || joins;
  }
  for (NodeId id = 0; id < own.hashes.size(); ++id) {
    if (is_arithmetic(own.graph.nodes[id]) && is_of_shared[id] && !is_part[id] &&
        !other.by_residue.contains(std::min(own.residues[id], minus(own.residues[id]))))
      return id;
  }
  return std::nullopt;
}

std::set<Hash> arithmetic_of(const Side& side) {
  const std::vector<Hash> hashes = node_hashes(side.graph(), {.forgets_integers = true}, side.symbols);
  std::set<Hash> all;
  for (NodeId id = 0; id < hashes.size(); ++id) {
    if (side.graph().nodes[id].is_float()) all.insert(mix(hashes[id], side.graph().nodes[id].op->hash));
  }
  return all;
}

std::uint64_t forced_ones(const Graph& graph, NodeId id, int depth) {
  const Node& node = graph.nodes[id];
  if (node.kind == Node::Kind::number) return node.value;
  if (depth == 0 || node.size > 8) return 0;
  std::uint64_t ones = node.meaning() == Meaning::bit_and ? ~std::uint64_t{0} : 0;
  unsigned shift = 0;
  for (const NodeId input : graph.inputs(id)) {
    const std::uint64_t own = forced_ones(graph, input, depth - 1);
    if (node.meaning() == Meaning::bit_and) ones &= own;
    if (node.meaning() == Meaning::bit_or) ones |= own;
    if (node.kind == Node::Kind::part) ones = number(own >> (8 * (node.value % 8)), node.size).value;
    if (node.kind == Node::Kind::join) ones |= own << (shift % 64);
    shift += 8 * graph.nodes[input].size;
  }
  return ones;
}

}  // namespace

std::vector<Rewrite> rewrites_between(const Side& before, const Side& after) {
  const Formulas old(before);
  const Formulas now(after);
  std::vector<Rewrite> rewrites;
  add_fusions(old, now, rewrites);
  add_other_formulas(old, now, rewrites);
  std::ranges::sort(rewrites, {}, &Rewrite::after);
  const auto rewritten = std::ranges::find_if(rewrites, [](const Rewrite& rewrite) {
    return rewrite.kind == Rewrite::Kind::regrouped || rewrite.kind == Rewrite::Kind::other_format;
  });
  if (rewritten == rewrites.end()) return rewrites;
  const std::optional<NodeId> lost = formula_only_in(old, now);
  const std::optional<NodeId> gained = formula_only_in(now, old);
  if (lost || gained) {
    const Rewrite other{Rewrite::Kind::other_formula, lost.value_or(rewritten->before),
                        gained.value_or(rewritten->after)};
    rewrites.insert(rewrites.begin(), other);
  }
  return rewrites;
}

bool have_same_arithmetic(const Side& before, const Side& after) {
  return arithmetic_of(before) == arithmetic_of(after);
}

std::uint64_t forced_mode_bits(const Graph& graph) {
  std::uint64_t bits = 0;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (graph.nodes[id].meaning() == Meaning::set_modes) bits |= forced_ones(graph, graph.input(id, 0), 6);
  }
  return bits;
}

}  // namespace lastbit::flow
