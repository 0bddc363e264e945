// The sections and symbols of a 64-bit ELF file, checked against its size. It does without libelf,
// since the recorder needs it too, and must bring no library into the user's program.
#pragma once

#include <elf.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace lastbit {

// Throws InputError unless the range lies inside the bytes.
std::string_view part_of(std::string_view bytes, std::uint64_t offset, std::uint64_t size);

template <class Record>
Record record_at(std::string_view bytes, std::uint64_t offset) {
  Record record{};
  part_of(bytes, offset, sizeof record).copy(reinterpret_cast<char*>(&record), sizeof record);
  return record;
}

// The bytes must outlive it. Everything here throws InputError for a file that is damaged.
class ElfFile {
 public:
  explicit ElfFile(std::string_view bytes);

  struct Symbol : Elf64_Sym {
    std::string_view name;
  };

  [[nodiscard]] const Elf64_Ehdr& header() const { return header_; }
  [[nodiscard]] const std::vector<Elf64_Shdr>& sections() const { return sections_; }
  [[nodiscard]] const Elf64_Shdr& section(std::size_t index) const;
  [[nodiscard]] std::string_view contents(const Elf64_Shdr& section) const;
  [[nodiscard]] std::string_view name_of(const Elf64_Shdr& section) const;
  // Empty if there is no such section.
  [[nodiscard]] std::string_view contents(std::string_view name) const;

  [[nodiscard]] std::vector<Symbol> symbols(const Elf64_Shdr& table) const;
  // The full table, or in a stripped file the dynamic one.
  [[nodiscard]] std::vector<Symbol> symbols() const;

 private:
  [[nodiscard]] std::string_view string_at(std::size_t table, std::uint64_t offset) const;

  std::string_view bytes_;
  Elf64_Ehdr header_;
  std::vector<Elf64_Shdr> sections_;
};

}  // namespace lastbit
