#include "listings/flow/machine.h"

namespace lastbit::flow {
namespace {

// Sets the places of stack slots apart from those of registers.
constexpr std::uint64_t on_stack = std::uint64_t{1} << 48U;

bool is_temporary(std::uint32_t cell) {
  return cell >= first_temporary / cell_bytes && cell < first_register / cell_bytes;
}

// Calls `take` for each piece of a range that lies in one cell, with the piece's offset in the range.
template <class Take>
void for_each_piece(std::uint64_t start, std::uint32_t size, Take take) {
  for (std::uint32_t done = 0; done < size;) {
    const std::uint32_t piece =
        std::min<std::uint32_t>(size - done, cell_bytes - ((start + done) % cell_bytes));
    take(done, piece);
    done += piece;
  }
}

}  // namespace

NodeId Machine::value_in(const Cells& state, std::uint32_t cell) {
  if (const NodeId value = state.get(cell); value != unset) return value;
  if (slots_ != nullptr && cell >= slots_->first_cell) {
    const std::int64_t offset = slots_->offsets[cell - slots_->first_cell];
    return values_.node(offset < 0 ? Node{} : Node{Node::Kind::entry, cell_bytes, on_stack + offset});
  }
  if (code_.registers_start_undefined && cell >= first_register / cell_bytes) return values_.node({});
  return values_.node({Node::Kind::entry, cell_bytes, std::uint64_t{cell} * cell_bytes});
}

NodeId Machine::cell_value(std::uint32_t cell) {
  if (!is_temporary(cell)) return value_in(cells, cell);
  return temporaries_[cell] == unset ? values_.node({}) : temporaries_[cell];
}

NodeId Machine::read(const Operand& operand) {
  switch (operand.kind) {
    case Operand::Kind::number: return values_.number(operand.value, operand.size);
    case Operand::Kind::named: return values_.node({Node::Kind::named, operand.size, operand.value});
    case Operand::Kind::symbol: return values_.node({Node::Kind::symbol, operand.size, operand.value});
    case Operand::Kind::frame: return values_.node({Node::Kind::frame, operand.size});
    case Operand::Kind::here: return values_.number(region, cell_bytes);
    case Operand::Kind::bytes: break;
    default: return values_.node({Node::Kind::undefined, operand.size});
  }
  NodeIds pieces;
  for_each_piece(operand.value, operand.size, [&](std::uint32_t offset, std::uint32_t size) {
    const std::uint64_t start = operand.value + offset;
    const NodeId whole = cell_value(start / cell_bytes);
    pieces.push_back(values_.part(guard_ == unset ? whole : values_.given(whole, guard_, truth_),
                                  start % cell_bytes, size));
  });
  return values_.join(pieces);
}

void Machine::write(const Operand& operand, NodeId value) {
  if (operand.kind != Operand::Kind::bytes) return;
  for_each_piece(operand.value, operand.size, [&](std::uint32_t offset, std::uint32_t size) {
    const std::uint32_t cell = (operand.value + offset) / cell_bytes;
    const std::uint32_t before = (operand.value + offset) % cell_bytes;
    const std::uint32_t after = cell_bytes - before - size;
    NodeIds pieces{values_.part(value, offset, size)};
    if (before != 0) pieces.insert(pieces.begin(), values_.part(cell_value(cell), 0, before));
    if (after != 0) pieces.push_back(values_.part(cell_value(cell), before + size, after));
    const NodeId now = values_.join(pieces);
    if (is_temporary(cell)) {
      temporaries_[cell] = now;
    } else if (guard_ == unset) {
      cells.set(cell, now);
    } else {
      const NodeId old = cell_value(cell);
      cells.set(cell, truth_ ? values_.select(guard_, now, old) : values_.select(guard_, old, now));
    }
  });
}

void Machine::write(const Operands& outputs, NodeId value) {
  std::uint32_t offset = 0;
  for (const Operand& output : outputs) {
    write(output, values_.part(value, offset, output.size));
    offset += output.size;
  }
}

// A cell that is as it was on entry is left out, which says as much.
void Machine::add_possible(NodeIds& inputs, std::uint64_t place, std::uint32_t cell, Operand::Use use) {
  const NodeId value = cells.get(cell);
  if (value == unset || value == value_in({}, cell) || values_.at(value).kind == Node::Kind::undefined)
    return;
  const Node::Kind kind = use == Operand::Use::possible ? Node::Kind::possible : Node::Kind::doubtful;
  inputs.push_back(values_.graph.append({kind, cell_bytes, place, nullptr, values_.line}, std::array{value}));
}

NodeIds Machine::read(const Operands& inputs) {
  NodeIds all;
  for (const Operand& input : inputs) {
    if (input.use == Operand::Use::certain) {
      all.push_back(read(input));
    } else if (input.kind != Operand::Kind::bytes) {
      all.push_back(values_.node({Node::Kind::doubtful}, std::array{read(input)}));
    } else {
      for (std::uint64_t at = input.value; at < input.value + input.size; at += cell_bytes)
        add_possible(all, at, at / cell_bytes, input.use);
    }
  }
  return all;
}

void Machine::add_stack_arguments(NodeIds& inputs, NodeId stack_pointer) {
  const Address top = values_.address(stack_pointer);
  if (slots_ == nullptr || values_.at(top.base).kind != Node::Kind::frame) {
    inputs.push_back(stack_pointer);
    return;
  }
  for (auto slot = slots_->cells.lower_bound(top.offset); slot != slots_->cells.end(); ++slot) {
    const Node held = values_.at(cells.get(slot->second));
    const auto was_saved = [&](const Operand& own) { return held.value - own.value < own.size; };
    if (held.kind != Node::Kind::entry || std::ranges::none_of(code_.preserved, was_saved))
      add_possible(inputs, on_stack + slot->first - top.offset, slot->second, Operand::Use::possible);
  }
}

// The range lies in one slot.
std::optional<Operand> Machine::slot_at(Address address, std::uint32_t size) {
  if (slots_ == nullptr || values_.at(address.base).kind != Node::Kind::frame) return std::nullopt;
  const std::uint64_t within = static_cast<std::uint64_t>(address.offset) % cell_bytes;
  const auto [slot, is_new] = slots_->cells.try_emplace(address.offset - static_cast<std::int64_t>(within),
                                                        slots_->first_cell + slots_->offsets.size());
  if (is_new) slots_->offsets.push_back(slot->first);
  return bytes_at((std::uint64_t{slot->second} * cell_bytes) + within, size);
}

NodeId Machine::load(const Step& step) {
  const Address from = values_.address(read(step.inputs[1]));
  NodeIds pieces;
  for_each_piece(from.offset, step.outputs[0].size, [&](std::uint32_t offset, std::uint32_t size) {
    const Address own{from.base, from.offset + offset};
    const std::optional<Operand> slot = slot_at(own, size);
    pieces.push_back(slot ? read(*slot) : values_.load(read(step.inputs[0]), own, size));
  });
  return values_.join(pieces);
}

void Machine::store(const Step& step) {
  const std::uint32_t memory = step.inputs[0].value / cell_bytes;
  const Address to = values_.address(read(step.inputs[1]));
  const NodeId value = read(step.inputs[2]);
  const NodeId condition =
      truth_ || guard_ == unset ? guard_ : values_.select(guard_, values_.number(0, 4), values_.number(1, 4));
  for_each_piece(to.offset, step.inputs[2].size, [&](std::uint32_t offset, std::uint32_t size) {
    const Address own{to.base, to.offset + offset};
    const NodeId piece = values_.part(value, offset, size);
    if (const std::optional<Operand> slot = slot_at(own, size)) {
      write(*slot, piece);
    } else {
      cells.set(memory, values_.store(cell_value(memory), own, piece, condition));
    }
  });
}

NodeId Machine::look_up(const Step& step) {
  const Address at = values_.address(read(step.inputs[1]));
  const bool is_indexed = values_.at(at.base).kind != Node::Kind::number;
  const std::uint32_t size = step.outputs[0].size;
  Operands found = code_.look_up(step.inputs[0].value, at.offset, size, is_indexed);
  // Only a term that is not scaled can hide the start of another table.
  const auto is_scaled = [&](NodeId term) { return values_.at(term).value > 1; };
  if (values_.at(at.base).kind == Node::Kind::sum &&
      std::ranges::all_of(values_.graph.inputs(at.base), is_scaled))
    std::erase_if(found, [](const Operand& own) { return own.use == Operand::Use::doubtful; });
  NodeIds inputs = read(found);
  if (!is_indexed && size_of(found) == size) return values_.join(inputs);
  inputs.push_back(at.base);
  return values_.operation(step.op, inputs, size);
}

NodeIds Machine::surroundings() {
  guard_ = unset;
  return read(Operands{here, global_memory, shared_memory, local_memory, float_modes});
}

NodeId Machine::run(const Step& step) {
  values_.line = step.line;
  guard_ = unset;
  if (step.guard.kind != Operand::Kind::none) guard_ = read(step.guard);
  if (guard_ != unset && values_.at(guard_).kind == Node::Kind::named) guard_ = unset;
  truth_ = !step.guard_is_negated;
  const std::uint32_t size = size_of(step.outputs);
  switch (step.action) {
    case Step::Action::copy: write(step.outputs, values_.join(read(step.inputs))); break;
    case Step::Action::compute:
      write(step.outputs, values_.operation(step.op, read(step.inputs), size));
      break;
    case Step::Action::load: write(step.outputs, load(step)); break;
    case Step::Action::store: store(step); break;
    case Step::Action::lookup: write(step.outputs, look_up(step)); break;
    case Step::Action::sum: {
      std::vector<std::pair<NodeId, std::uint64_t>> terms;
      for (std::size_t i = 0; i < step.inputs.size(); i += 2)
        terms.emplace_back(read(step.inputs[i]), step.inputs[i + 1].value);
      write(step.outputs, values_.sum(terms, size));
      break;
    }
    case Step::Action::call: {
      NodeIds inputs = read(step.inputs);
      const NodeId stack_pointer = inputs.back();
      inputs.pop_back();
      add_stack_arguments(inputs, stack_pointer);
      write(step.outputs, values_.operation(step.op, inputs, size));
      break;
    }
    default: {
      NodeIds inputs = surroundings();
      for (const NodeId input : read(step.inputs)) inputs.push_back(input);
      return values_.node({Node::Kind::operation, cell_bytes, step.labels.size(), step.op}, inputs);
    }
  }
  return unset;
}

}  // namespace lastbit::flow
