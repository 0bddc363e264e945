// Turns the functions of an AMD code object into steps.
#pragma once

#include "listings/amdgpu/code_object.h"
#include "listings/amdgpu/decoder.h"
#include "listings/elf_image.h"

namespace lastbit::amdgpu {

// What the instructions of a function share.
struct WaveCode {
  flow::Code& code;
  int generation;
  std::uint32_t mask_bytes;  // 4 or 8, for 32 or 64 lanes.

  // The registers of both kinds, and after them the scalar condition code.
  static constexpr flow::Operand slot(unsigned index, std::uint32_t size) {
    return flow::bytes_at(flow::first_register + (4 * index), size);
  }
  static constexpr flow::Operand scc() { return slot(slot_count, 4); }
  [[nodiscard]] flow::Operand mask(unsigned index) const { return slot(index, mask_bytes); }

  // `words` is the size of a constant.
  [[nodiscard]] flow::Operand read(const Operand& operand, unsigned words = 1,
                                   const std::string& type = "") const;
  [[nodiscard]] static flow::Operand output(const Operand& operand);
};

// The operation's name with all its modifiers, except `without`.
std::string full_name(const Operation& operation, std::string_view without = "");

// Each is false if its table lacks the opcode. What a vector operation writes is left in `writes`, since both
// operations of a pair read before either writes.
using Writes = std::vector<std::pair<flow::Operand, flow::Operand>>;
bool lift_vector(const WaveCode& wave, const Operation& operation, Writes& writes);
bool lift_scalar(const WaveCode& wave, const Operation& operation);
bool lift_memory(const WaveCode& wave, const Operation& operation);

struct LiftedFunction {
  const Function& function;
  const std::vector<Line>& lines;
  const std::map<std::uint64_t, Strings>& locations;  // By the offset of each line, where they are known.
  Mode mode;
  unsigned lanes;
  int generation;
};

void lift_function(flow::Code& code, ElfImage& image, const LiftedFunction& lifted);

}  // namespace lastbit::amdgpu
