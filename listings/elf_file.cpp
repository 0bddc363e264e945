#include "listings/elf_file.h"

#include <algorithm>

#include "support/errors.h"
#include "support/text.h"

namespace lastbit {

std::string_view part_of(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw InputError("it is truncated or damaged: its headers describe more than its {}",
                     plural(bytes.size(), "byte"));
  }
  return bytes.substr(offset, size);
}

ElfFile::ElfFile(std::string_view bytes) : bytes_(bytes), header_(record_at<Elf64_Ehdr>(bytes, 0)) {
  if (!bytes.starts_with(ELFMAG) || header_.e_ident[EI_CLASS] != ELFCLASS64)
    throw InputError("it is not a 64-bit ELF file");
  part_of(bytes, header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr));
  for (std::size_t i = 0; i < header_.e_shnum; ++i) {
    const Elf64_Shdr& section =
        sections_.emplace_back(record_at<Elf64_Shdr>(bytes, header_.e_shoff + (i * sizeof(Elf64_Shdr))));
    if (section.sh_type == SHT_PROGBITS || section.sh_type == SHT_SYMTAB || section.sh_type == SHT_STRTAB)
      part_of(bytes, section.sh_offset, section.sh_size);
  }
}

const Elf64_Shdr& ElfFile::section(std::size_t index) const {
  if (index >= sections_.size()) throw InputError("it is damaged: it names a section that it lacks");
  return sections_[index];
}

std::string_view ElfFile::contents(const Elf64_Shdr& section) const {
  return section.sh_type == SHT_NOBITS ? "" : part_of(bytes_, section.sh_offset, section.sh_size);
}

std::string_view ElfFile::name_of(const Elf64_Shdr& section) const {
  return header_.e_shstrndx < sections_.size() ? string_at(header_.e_shstrndx, section.sh_name) : "";
}

std::string_view ElfFile::contents(std::string_view name) const {
  for (const Elf64_Shdr& section : sections_) {
    if (name_of(section) == name) return contents(section);
  }
  return "";
}

std::string_view ElfFile::string_at(std::size_t table, std::uint64_t offset) const {
  std::string_view rest = contents(section(table));
  rest.remove_prefix(std::min<std::uint64_t>(offset, rest.size()));
  return rest.substr(0, rest.find('\0'));
}

std::vector<ElfFile::Symbol> ElfFile::symbols(const Elf64_Shdr& table) const {
  const std::string_view entries = contents(table);
  std::vector<Symbol> all;
  for (std::size_t at = 0; at + sizeof(Elf64_Sym) <= entries.size(); at += sizeof(Elf64_Sym)) {
    const auto symbol = record_at<Elf64_Sym>(entries, at);
    all.push_back({symbol, string_at(table.sh_link, symbol.st_name)});
  }
  return all;
}

std::vector<ElfFile::Symbol> ElfFile::symbols() const {
  for (const unsigned type : {SHT_SYMTAB, SHT_DYNSYM}) {
    const auto table = std::ranges::find(sections_, type, &Elf64_Shdr::sh_type);
    if (table != sections_.end()) return symbols(*table);
  }
  return {};
}

}  // namespace lastbit
