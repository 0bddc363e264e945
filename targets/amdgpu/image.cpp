#include "targets/amdgpu/image.h"

#include <algorithm>
#include <cstring>

#include "support/errors.h"

namespace lastbit::amdgpu {
namespace {

// The R_AMDGPU_ types of LLVM's "User Guide for AMDGPU Backend".
enum Relocation : std::uint8_t {
  abs32_lo = 1,
  abs32_hi,
  abs64,
  rel32,
  rel64,
  abs32,
  got_lo = 8,
  got_hi,
  rel32_lo,
  rel32_hi,
  relative64 = 13
};

std::uint64_t aligned(std::uint64_t offset) { return (offset + 15) / 16 * 16; }

}  // namespace

Image::Image(const CodeObject& object) {
  const ElfFile& elf = object.elf;
  const bool is_linked = elf.header().e_type != ET_REL;
  std::uint64_t end = 0;
  std::uint64_t relocations = 0;
  for (const Elf64_Shdr& section : elf.sections()) {
    shifts_.push_back(is_linked ? 0 : aligned(end));
    if ((section.sh_flags & SHF_ALLOC) != 0)
      end = std::max(end, shifts_.back() + section.sh_addr + section.sh_size);
    if (section.sh_type == SHT_RELA) relocations += section.sh_size / sizeof(Elf64_Rela);
  }
  // A relocation may need a slot for a missing symbol, and one for an address. A scalar load may read past
  // its data.
  next_slot_ = aligned(end);
  memory_.resize(next_slot_ + (16 * relocations) + 64);
  for (std::size_t i = 0; i < shifts_.size(); ++i) {
    const Elf64_Shdr& section = elf.section(i);
    if ((section.sh_flags & SHF_ALLOC) != 0)
      std::ranges::copy(elf.contents(section), &memory_[shifts_[i] + section.sh_addr]);
  }
  for (const Elf64_Shdr& section : elf.sections()) {
    if (section.sh_type == SHT_RELA &&
        (is_linked || (elf.section(section.sh_info).sh_flags & SHF_ALLOC) != 0))
      relocate(elf, section);
  }
}

std::uint64_t Image::new_slot(std::uint64_t value) {
  std::memcpy(&memory_[next_slot_], &value, sizeof value);
  next_slot_ += sizeof value;
  return start() + next_slot_ - sizeof value;
}

void Image::relocate(const ElfFile& elf, const Elf64_Shdr& table) {
  const std::vector<ElfFile::Symbol> symbols = elf.symbols(elf.section(table.sh_link));
  for (std::uint64_t at = 0; at < table.sh_size; at += sizeof(Elf64_Rela)) {
    const auto entry = record_at<Elf64_Rela>(elf.contents(table), at);
    const ElfFile::Symbol& symbol = symbols.at(ELF64_R_SYM(entry.r_info));
    const auto type = ELF64_R_TYPE(entry.r_info);
    const std::uint64_t offset = shifts_.at(table.sh_info) + entry.r_offset;
    std::uint64_t value =
        start() + symbol.st_value + (symbol.st_shndx < shifts_.size() ? shifts_[symbol.st_shndx] : 0);
    if (symbol.st_shndx == SHN_UNDEF && type != relative64) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT)
        throw Undecided("it reads {}, which nothing defines", symbol.name);
      value = new_slot(0);
      missing[value] = symbol.name;
    }
    if (type == got_lo || type == got_hi) value = new_slot(value);
    value += entry.r_addend;
    switch (type) {
      case abs32_lo:
      case abs32_hi:
      case abs32:
      case abs64:
      case relative64: break;
      case rel32:
      case rel64:
      case got_lo:
      case got_hi:
      case rel32_lo:
      case rel32_hi: value -= start() + offset; break;
      default:
        throw Undecided("its code has a relocation of type {}, which the evaluator does not know", type);
    }
    if (type == abs32_hi || type == got_hi || type == rel32_hi) value >>= 32U;
    std::memcpy(&memory_.at(offset), &value, type == abs64 || type == rel64 || type == relative64 ? 8 : 4);
  }
}

}  // namespace lastbit::amdgpu
