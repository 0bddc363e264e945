// An ELF file as its code sees it: what lies at each address, told by its contents and not by where it is.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "listings/elf_file.h"
#include "listings/flow/program.h"

namespace lastbit {

// In a file whose sections all start at zero, an address has the section's index above this many bits.
inline constexpr unsigned section_shift = 40;

struct Relocation {
  std::uint32_t type = 0;
  std::string_view symbol;
  std::optional<std::uint64_t> address;  // Of the symbol, if the file defines it.
  std::int64_t addend = 0;
};

struct Extent {
  std::string_view name;
  std::uint64_t size = 0;
  int variable = -1;
  bool is_local = false;
};

// Make it with std::make_shared, since the definitions that it declares keep it alive.
class ElfImage : public std::enable_shared_from_this<ElfImage> {
 public:
  // Adds its variables to the program. Throws InputError if the file is damaged.
  ElfImage(std::string bytes, flow::Program& program);
  ElfImage(const ElfImage&) = delete;
  ElfImage& operator=(const ElfImage&) = delete;

  [[nodiscard]] const ElfFile& elf() const { return elf_; }
  [[nodiscard]] bool is_linked() const { return is_linked_; }
  [[nodiscard]] bool is_stripped() const { return is_stripped_; }
  [[nodiscard]] std::uint64_t start_of(const Elf64_Shdr& section) const;
  // Each is null if there is none.
  [[nodiscard]] const Elf64_Shdr* section_at(std::uint64_t address) const;
  [[nodiscard]] const Elf64_Shdr* section_named(std::string_view name) const;
  [[nodiscard]] std::string_view section_name_at(std::uint64_t address) const;
  // Cut short at the end of its section.
  [[nodiscard]] std::string_view bytes_at(std::uint64_t address, std::uint64_t size) const;
  [[nodiscard]] bool is_read_only(std::uint64_t address) const;
  [[nodiscard]] std::optional<std::uint64_t> address_of(std::string_view symbol) const;

  // The definition that an address lies in, and the offset in that.
  using Target = std::pair<flow::Operand, std::int64_t>;
  Target target(flow::Program& program, std::uint64_t address);
  Target target(flow::Program& program, const Relocation& relocation);
  // The bytes there as numbers, or as the symbol that they point at. Empty if they are neither.
  flow::Operands constant(flow::Program& program, std::uint64_t address, std::uint32_t size);
  // The next that has a symbol, if it is in the same section and starts within a few elements.
  std::optional<flow::Operand> object_after(flow::Program& program, std::uint64_t address);
  flow::Operand whole_section(flow::Program& program, const Elf64_Shdr& section);

  std::map<std::uint64_t, Relocation> relocations;
  std::multimap<std::uint64_t, Extent> functions;
  // Addresses that code refers to. Data with no symbol is taken to end at the next.
  std::set<std::uint64_t> references;
  // Declares the function at an address.
  std::function<flow::DefinitionId(flow::Program&, std::uint64_t address)> code_at;

 private:
  [[nodiscard]] std::optional<std::uint64_t> address_of(const Elf64_Sym& symbol) const;
  [[nodiscard]] bool may_be_filled_by_host(std::uint64_t address, const Extent& object) const;
  [[nodiscard]] std::vector<std::uint64_t> offset_table_at(std::uint64_t address, std::uint64_t size) const;
  void read_symbols(flow::Program& program);
  void read_relocations(const Elf64_Shdr& section);
  void read_packed_relocations(const Elf64_Shdr& section);
  void guess_pointers(const Elf64_Shdr& section);
  [[nodiscard]] std::string plain_bytes(std::uint64_t address, std::uint64_t size) const;
  Target find_target(flow::Program& program, std::uint64_t address);
  flow::Operand data(flow::Program& program, std::uint64_t address, const Extent& extent);
  flow::Operand unnamed_data(flow::Program& program, std::uint64_t address, const Elf64_Shdr& section);

  std::string bytes_;
  ElfFile elf_;
  bool is_linked_;
  bool is_stripped_;
  std::map<std::uint64_t, const Elf64_Shdr*> sections_;
  std::map<std::uint64_t, Extent> objects_;
  std::map<std::string_view, std::uint64_t> addresses_;
  std::map<std::uint64_t, Target> targets_;
};

}  // namespace lastbit
