// Runs steps on symbolic values.
#pragma once

#include <map>
#include <optional>

#include "listings/flow/cells.h"

namespace lastbit::flow {

// Gives cells to the slots of the stack, after those of the registers.
struct StackSlots {
  std::uint32_t first_cell = 0;
  std::map<std::int64_t, std::uint32_t> cells;  // By offset from the frame.
  std::vector<std::int64_t> offsets;
};

class Machine {
 public:
  // If `slots` is null, the stack is treated as memory like any other.
  Machine(const Code& code, Values& values, StackSlots* slots)
      : code_(code), values_(values), slots_(slots) {}

  // A branch or an exit gives a node; other steps give `unset`.
  NodeId run(const Step& step);
  // The value of a cell that may not have been written.
  NodeId value_in(const Cells& state, std::uint32_t cell);
  // The histories of the memories, and the modes.
  NodeIds surroundings();

  Cells cells;
  std::uint32_t region = 0;

 private:
  NodeId cell_value(std::uint32_t cell);
  NodeId read(const Operand& operand);
  void write(const Operand& operand, NodeId value);
  void write(const Operands& outputs, NodeId value);
  NodeIds read(const Operands& inputs);
  void add_possible(NodeIds& inputs, std::uint64_t place, std::uint32_t cell, Operand::Use use);
  void add_stack_arguments(NodeIds& inputs, NodeId stack_pointer);
  std::optional<Operand> slot_at(Address address, std::uint32_t size);
  NodeId load(const Step& step);
  void store(const Step& step);
  NodeId look_up(const Step& step);

  const Code& code_;
  Values& values_;
  StackSlots* slots_;
  NodeIds temporaries_ = NodeIds(first_register / cell_bytes);
  NodeId guard_ = unset;
  bool truth_ = true;  // That the guard has where the step runs.
};

}  // namespace lastbit::flow
