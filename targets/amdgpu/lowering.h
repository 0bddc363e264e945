// Turns a machine instruction into steps.
#pragma once

#include <vector>

#include "listings/amdgpu/architecture.h"
#include "support/errors.h"
#include "targets/amdgpu/wave.h"

namespace lastbit::amdgpu {

using Steps = std::vector<Step>;

// Thrown for an instruction that the evaluator lacks. The message names what is unknown beyond the opcode, if
// anything.
struct Unknown : Error {
  using Error::Error;
};

struct Site {
  const Architecture& architecture;
  U64 next_address;
  bool begins_division = false;
};

// Each takes its own class of instruction. A branch's step has its target's address as its immediate.
Steps lower_vector(const Operation& operation, const Site& site);
Steps lower_scalar(const Operation& operation);
Steps lower_control(const Operation& operation, const Site& site);
Steps lower_memory(const Operation& operation);

bool is_control(const Operation& operation);
bool is_memory(const Operation& operation);

// The scalar floating-point instructions of gfx12, each of which has a vector equivalent.
Steps lower_scalar_float(const Operation& operation, const Site& site);

// Both halves of a dual-issue pair.
Steps lower_pair(const Operation& first, const Operation& second, const Site& site);

// An operand as a source of that type. A constant takes the type's encoding.
SourceOperand source_of(const Operand& operand, Type type);
SourceOperand constant(U64 value, Type type = Type::b64);
SourceOperand vector_source(unsigned index, Type type);

// Operand i, which must be of that kind.
const Operand& operand_at(const Operation& operation, std::size_t i, Operand::Kind kind);

}  // namespace lastbit::amdgpu
