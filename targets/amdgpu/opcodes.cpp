#include "targets/amdgpu/opcodes.h"

namespace lastbit::amdgpu {

void Opcodes::add(std::string_view names, const Opcode& opcode, std::string_view suffix) {
  for (const std::string& name : split(names, ' ')) rows_.emplace(replaced(name, "#", suffix), opcode);
}

const Opcode* Opcodes::find(std::string_view name) const {
  const auto found = rows_.find(name);
  return found == rows_.end() ? nullptr : &found->second;
}

const Opcodes& opcodes() {
  static const Opcodes table = [] {
    Opcodes all;
    for (const auto add : {add_integer_opcodes, add_float_opcodes, add_comparison_opcodes,
                           add_conversion_opcodes, add_division_opcodes})
      add(all);
    return all;
  }();
  return table;
}

}  // namespace lastbit::amdgpu
