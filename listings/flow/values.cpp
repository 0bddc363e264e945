#include "listings/flow/values.h"

#include <algorithm>
#include <array>
#include <map>

namespace lastbit::flow {
namespace {

// Limits on the work of simplifying. Past them a rule is not applied, which can only make equal code look
// different.
constexpr std::size_t most_terms = 8;
constexpr std::size_t most_stores_passed = 64;
constexpr int deepest_implication = 8;

std::uint64_t all_ones(std::uint32_t size) { return number(~std::uint64_t{0}, size).value; }

}  // namespace

Values::Values() : table_(1024) { graph.append({}, {}); }

NodeIds Values::inputs_of(NodeId id) const { return {graph.inputs(id).begin(), graph.inputs(id).end()}; }

std::size_t Values::slot_for(const Node& node, std::span<const NodeId> inputs) const {
  Hash hash = node.value + (node.op == nullptr ? 0 : node.op->hash);
  for (const NodeId input : inputs) hash = (hash * 0x9e3779b97f4a7c15U) + input;
  hash = mix(hash, (Hash{node.size} << 8U) + static_cast<Hash>(node.kind));
  for (std::size_t slot = hash % table_.size();; slot = (slot + 1) % table_.size()) {
    const Node& other = graph.nodes[table_[slot]];
    if (table_[slot] == unset) return slot;
    if (other.kind == node.kind && other.value == node.value && other.size == node.size &&
        other.op == node.op && std::ranges::equal(graph.inputs(table_[slot]), inputs))
      return slot;
  }
}

NodeId Values::node(Node node, std::span<const NodeId> inputs) {
  if (2 * entries_ > table_.size()) {
    for (const NodeId id : std::exchange(table_, NodeIds(4 * table_.size()))) {
      if (id != unset) table_[slot_for(graph.nodes[id], graph.inputs(id))] = id;
    }
  }
  NodeId& known = table_[slot_for(node, inputs)];
  if (known != unset) return known;
  ++entries_;
  node.line = line;
  known = graph.append(node, inputs);
  return known;
}

NodeId Values::number(std::uint64_t bits, std::uint32_t size) {
  return node({Node::Kind::number, size, bits & all_ones(size)});
}

NodeId Values::part(NodeId whole, std::uint32_t offset, std::uint32_t size) {
  const Node outer = at(whole);
  if (offset == 0 && size == outer.size) return whole;
  if (outer.kind == Node::Kind::number) return number(offset < 8 ? outer.value >> (8 * offset) : 0, size);
  if (outer.kind == Node::Kind::undefined) return node({Node::Kind::undefined, size});
  if (outer.kind == Node::Kind::part) return part(graph.input(whole, 0), outer.value + offset, size);
  if (outer.kind != Node::Kind::join) return node({Node::Kind::part, size, offset}, std::array{whole});
  NodeIds pieces;
  std::uint32_t start = 0;
  for (std::size_t i = 0; i < outer.input_count && start < offset + size; ++i) {
    const NodeId piece = graph.input(whole, i);
    const std::uint32_t from = std::max(start, offset);
    const std::uint32_t to = std::min(start + at(piece).size, offset + size);
    if (from < to) pieces.push_back(part(piece, from - start, to - from));
    start += at(piece).size;
  }
  return join(pieces);
}

std::optional<NodeId> Values::fused(NodeId low, NodeId high) {
  const Node a = at(low);
  const Node b = at(high);
  if (a.kind != b.kind) return std::nullopt;
  if (a.kind == Node::Kind::number && a.size + b.size <= 8)
    return number(a.value | b.value << (8 * a.size), a.size + b.size);
  if (a.kind == Node::Kind::part && graph.input(low, 0) == graph.input(high, 0) &&
      a.value + a.size == b.value)
    return part(graph.input(low, 0), a.value, a.size + b.size);
  return std::nullopt;
}

NodeId Values::join(const NodeIds& parts) {
  if (parts.size() == 1) return parts.front();
  NodeIds pieces;
  std::uint32_t size = 0;
  const auto add = [&](NodeId piece) {
    const std::optional<NodeId> both = pieces.empty() ? std::nullopt : fused(pieces.back(), piece);
    if (both) pieces.pop_back();
    pieces.push_back(both.value_or(piece));
  };
  for (const NodeId piece : parts) {
    size += at(piece).size;
    if (at(piece).kind == Node::Kind::join) {
      std::ranges::for_each(inputs_of(piece), add);
    } else {
      add(piece);
    }
  }
  return pieces.size() == 1 ? pieces.front() : node({Node::Kind::join, size}, pieces);
}

NodeId Values::sum(const std::vector<std::pair<NodeId, std::uint64_t>>& terms, std::uint32_t size) {
  std::map<NodeId, std::uint64_t> factors;
  std::uint64_t constant = 0;
  for (const auto& [term, factor] : terms) {
    const Node own = at(term);
    if (own.kind == Node::Kind::number) {
      constant += own.value * factor;
    } else if (own.kind == Node::Kind::sum && own.size == size && own.input_count <= most_terms) {
      constant += own.value * factor;
      for (const NodeId scaled : graph.inputs(term))
        factors[graph.input(scaled, 0)] += at(scaled).value * factor;
    } else {
      factors[term] += factor;
    }
  }
  constant &= all_ones(size);
  NodeIds inputs;
  for (const auto& [term, factor] : factors) {
    if ((factor & all_ones(size)) != 0)
      inputs.push_back(node({Node::Kind::scaled, size, factor & all_ones(size)}, std::array{term}));
  }
  if (inputs.empty()) return number(constant, size);
  const NodeId first = graph.input(inputs[0], 0);
  if (inputs.size() == 1 && constant == 0 && at(inputs[0]).value == 1 && at(first).size == size) return first;
  return node({Node::Kind::sum, size, constant}, inputs);
}

// Whether every bit that is set in the one is set in the other.
bool Values::implies(NodeId narrow, NodeId wide, int depth) const {
  if (narrow == wide) return true;
  if (at(narrow).meaning() != Meaning::bit_and || depth == deepest_implication) return false;
  return std::ranges::any_of(graph.inputs(narrow), [&](NodeId i) { return implies(i, wide, depth + 1); });
}

std::optional<NodeId> Values::simplified_logic(Meaning meaning, NodeId a, NodeId b) {
  const std::uint32_t size = at(a).size;
  if (size > 8 || at(b).size != size) return std::nullopt;
  const NodeId zero = number(0, size);
  const NodeId ones = number(~std::uint64_t{0}, size);
  if (meaning == Meaning::bit_xor && a == b) return zero;
  for (const auto& [one, other] : {std::pair{a, b}, {b, a}}) {
    const bool is_within = one == zero || other == ones || implies(one, other);
    if (meaning == Meaning::bit_and && is_within) return one;
    if (meaning == Meaning::bit_or && is_within) return other;
    if (meaning == Meaning::bit_xor && one == zero) return other;
  }
  return std::nullopt;
}

NodeId Values::operation(const Operator* op, NodeIds inputs, std::uint32_t size) {
  for (std::size_t i = 0; op->meaning == Meaning::integer_product && i < 2; ++i) {
    if (at(inputs[i]).kind == Node::Kind::number) return sum({{inputs[1 - i], at(inputs[i]).value}}, size);
  }
  if (op->meaning >= Meaning::bit_and && inputs.size() == 2 && at(inputs[0]).size == size) {
    if (const std::optional<NodeId> simple = simplified_logic(op->meaning, inputs[0], inputs[1]))
      return *simple;
  }
  std::sort(inputs.begin(), inputs.begin() + std::min<std::ptrdiff_t>(op->commuting, std::ssize(inputs)));
  return node({Node::Kind::operation, size, 0, op}, inputs);
}

NodeId Values::given(NodeId value, NodeId condition, bool truth) const {
  while (at(value).kind == Node::Kind::select) {
    const NodeId own = graph.input(value, 0);
    if (truth ? !implies(condition, own) : condition != own) break;
    value = graph.input(value, truth ? 1 : 2);
  }
  return value;
}

NodeId Values::select(NodeId condition, NodeId if_true, NodeId if_false) {
  const std::array inputs{condition, given(if_true, condition, true), given(if_false, condition, false)};
  return inputs[1] == inputs[2] ? inputs[1] : node({Node::Kind::select, at(if_true).size}, inputs);
}

Address Values::address(NodeId value) {
  const Node own = at(value);
  if (own.kind != Node::Kind::sum && own.kind != Node::Kind::number) return {value, 0};
  std::vector<std::pair<NodeId, std::uint64_t>> terms;
  for (const NodeId scaled : graph.inputs(value))
    terms.emplace_back(graph.input(scaled, 0), at(scaled).value);
  // Only a small constant is an offset, so that offsets never wrap around.
  const auto offset = static_cast<std::int32_t>(own.value);
  if ((static_cast<std::uint64_t>(std::int64_t{offset}) & all_ones(own.size)) != own.value) return {value, 0};
  return {sum(terms, own.size), offset};
}

NodeId Values::load(NodeId memory, Address from, std::uint32_t size) {
  for (std::size_t passed = 0; passed < most_stores_passed; ++passed) {
    if (at(memory).kind != Node::Kind::store || graph.input(memory, 1) != from.base) break;
    const NodeId stored = graph.input(memory, 2);
    const std::int64_t start = from.offset - static_cast<std::int64_t>(at(memory).value);
    if (start >= 0 && start + size <= at(stored).size && at(memory).input_count == 3)
      return part(stored, start, size);
    if (start < at(stored).size && start + size > 0) break;
    memory = graph.input(memory, 0);
  }
  return node({Node::Kind::load, size, static_cast<std::uint64_t>(from.offset)},
              std::array{memory, from.base});
}

NodeId Values::store(NodeId memory, Address to, NodeId value, NodeId condition) {
  NodeIds later;
  while (later.size() < most_stores_passed && at(memory).kind == Node::Kind::store &&
         graph.input(memory, 1) == to.base &&
         static_cast<std::int64_t>(at(memory).value) >= to.offset + at(value).size) {
    later.push_back(memory);
    memory = graph.input(memory, 0);
  }
  NodeIds inputs{memory, to.base, value};
  if (condition != unset) inputs.push_back(condition);
  memory = node({Node::Kind::store, cell_bytes, static_cast<std::uint64_t>(to.offset)}, inputs);
  const std::uint32_t own_line = line;
  for (; !later.empty(); later.pop_back()) {
    inputs = inputs_of(later.back());
    inputs[0] = memory;
    line = at(later.back()).line;
    memory = node(at(later.back()), inputs);
  }
  line = own_line;
  return memory;
}

}  // namespace lastbit::flow
