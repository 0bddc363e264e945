#include "drift/recorder/module_image.h"

#include <algorithm>

#include "listings/elf_file.h"

namespace lastbit::drift::recorder {
namespace {

constexpr unsigned entry_point = 0x10;  // STO_CUDA_ENTRY, in a symbol's st_other.
constexpr std::size_t most_variables = 64;

// The compiler's own strings and tables never change, and a variable of one byte is nearly always a tag.
bool is_users_variable(const ElfFile::Symbol& symbol, std::string_view section) {
  const bool is_data = section == ".nv.global" || section == ".nv.global.init" || section == ".nv.constant3";
  return is_data && symbol.st_size > 1 && !symbol.name.starts_with('$') && !symbol.name.starts_with('.') &&
         !symbol.name.starts_with("__unnamed") && !symbol.name.starts_with("__cudart");
}

}  // namespace

ModuleImage::ModuleImage(std::string_view cubin) : bytes_(cubin) {
  const ElfFile elf(bytes_);
  for (const ElfFile::Symbol& symbol : elf.symbols()) {
    if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= elf.sections().size()) continue;
    const Elf64_Shdr& section = elf.section(symbol.st_shndx);
    const Range range{section.sh_offset, section.sh_size};
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) {
      if (variables_.size() < most_variables && is_users_variable(symbol, elf.name_of(section)))
        variables_.emplace_back(symbol.name);
    } else if ((symbol.st_other & entry_point) != 0) {
      kernels_.emplace(symbol.name, range);
      left_out_.push_back(range);
    } else if (symbol.st_value == 0) {
      functions_.push_back(range);
    }
  }
  // The banks of parameters hold only zeros.
  for (const Elf64_Shdr& section : elf.sections()) {
    if (elf.name_of(section).starts_with(".nv.constant0."))
      left_out_.push_back({section.sh_offset, section.sh_size});
  }
  std::ranges::sort(left_out_, {}, &Range::offset);
}

std::uint64_t ModuleImage::save_kernel(const std::string& symbol, std::uint64_t module, Journal& journal) {
  const auto save = [&](Range range) {
    journal.add(wire::Type::piece, wire::bytes_of(wire::Piece{module, bytes_.size(), range.offset}),
                part_of(bytes_, range.offset, range.size));
  };
  if (!std::exchange(is_begun_, true)) {
    std::uint64_t start = 0;
    for (const Range range : left_out_) {
      if (range.offset > start) save({start, range.offset - start});
      start = std::max(start, range.offset + range.size);
    }
    save({start, bytes_.size() - start});
  }
  const Range own = kernels_.at(symbol);
  save(own);
  std::uint64_t code = wire::checksum_of(part_of(bytes_, own.offset, own.size));
  for (const Range range : functions_) code += wire::checksum_of(part_of(bytes_, range.offset, range.size));
  return code;
}

}  // namespace lastbit::drift::recorder
