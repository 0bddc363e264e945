// A code object's sections in the host's memory, with their relocations applied.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "listings/amdgpu/code_object.h"

namespace lastbit::amdgpu {

class Image {
 public:
  // Throws Undecided for a relocation that is not known.
  explicit Image(const CodeObject& object);
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  ~Image() = default;

  [[nodiscard]] std::uint64_t start() const { return reinterpret_cast<std::uint64_t>(memory_.data()); }
  [[nodiscard]] std::uint64_t size() const { return memory_.size(); }
  [[nodiscard]] std::uint64_t address_of(const Function& function) const {
    return start() + shifts_.at(function.section) + function.address;
  }
  [[nodiscard]] std::string_view code_of(const Function& function) const {
    return {&memory_[address_of(function) - start()], function.code.size()};
  }

  // The symbols that it uses and does not define, by the addresses that stand for them.
  std::map<std::uint64_t, std::string> missing;

 private:
  void relocate(const ElfFile& elf, const Elf64_Shdr& table);
  std::uint64_t new_slot(std::uint64_t value);

  std::vector<char> memory_;
  std::vector<std::uint64_t>
      shifts_;  // What is added to each section's addresses, to give an offset in memory.
  std::uint64_t next_slot_ = 0;
};

}  // namespace lastbit::amdgpu
