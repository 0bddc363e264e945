#include "compiler_checks/binary_tools.h"

#include <fmt/core.h>

#include <cstring>

#include "support/process.h"
#include "targets/cuda/toolkit.h"

namespace lastbit {
namespace {

// Beside this program or in the `tools` folder there, else on PATH or in the toolkit.
std::string tool(const std::string& name, std::string_view advice) {
  const Path home = std::filesystem::canonical("/proc/self/exe").parent_path();
  for (const auto& found :
       {find_program(home / name), find_toolkit_program(name), find_program(home / "tools" / name)}) {
    if (found) return *found;
  }
  throw Unavailable(fmt::format("{} was not found; {}", name, advice));
}

template <class Record>
Record record_at(std::string_view bytes, std::uint64_t offset) {
  Record record{};
  bytes.copy(reinterpret_cast<char*>(&record), sizeof record, offset);
  return record;
}

std::size_t symbol_index(std::string_view bytes, const std::string& name) {
  const Elf64_Ehdr header = checked_elf_header(bytes);
  const auto section = [&](std::size_t i) {
    return record_at<Elf64_Shdr>(bytes, header.e_shoff + (i * sizeof(Elf64_Shdr)));
  };
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    const Elf64_Shdr table = section(i);
    if (table.sh_type != SHT_SYMTAB || table.sh_link >= header.e_shnum) continue;
    const std::string_view names =
        bytes.substr(section(table.sh_link).sh_offset, section(table.sh_link).sh_size);
    for (std::size_t k = 0; k < table.sh_size / sizeof(Elf64_Sym); ++k) {
      const auto symbol = record_at<Elf64_Sym>(bytes, table.sh_offset + (k * sizeof(Elf64_Sym)));
      if (symbol.st_name < names.size() && names.substr(symbol.st_name).starts_with(name + '\0')) return k;
    }
  }
  throw InputError("it has no symbol " + name);
}

}  // namespace

std::string nvidia_tool(const std::string& name) {
  return tool(
      name,
      fmt::format("it is part of the CUDA Toolkit, and of the packages cuda-{0} and nvidia-cuda-{0}", name));
}

std::string llvm_tool() {
  return tool("lastbit-llvm", "install llvm-19-dev and libclang-19-dev, and build again");
}

std::string output_of(const Strings& words, const Path& folder) {
  Finished finished = run({.words = words, .folder = folder});
  if (finished.succeeded()) return std::move(finished.output);
  const std::string program = Path(words[0]).filename();
  if (finished.overran) throw InputError(program + " ran past 600 s or printed over 256 MiB");
  throw InputError(
      fmt::format("{} {}: {}", program, describe_status(finished.status), first_error(finished.errors)));
}

Elf64_Ehdr checked_elf_header(std::string_view bytes) {
  const auto require = [&](std::uint64_t offset, std::uint64_t size) {
    if (offset > bytes.size() || size > bytes.size() - offset) {
      throw InputError(fmt::format("it is truncated or damaged: its headers describe more than its {}",
                                   plural(bytes.size(), "byte")));
    }
  };
  Elf64_Ehdr header{};
  require(0, sizeof header);
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.e_ident[EI_CLASS] != ELFCLASS64) throw InputError("it is not a 64-bit ELF file");
  require(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  require(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    Elf64_Shdr section{};
    std::memcpy(&section, &bytes[header.e_shoff + (i * sizeof section)], sizeof section);
    if (section.sh_type == SHT_PROGBITS || section.sh_type == SHT_SYMTAB || section.sh_type == SHT_STRTAB)
      require(section.sh_offset, section.sh_size);
  }
  return header;
}

Listing kernel_listing(std::string_view cubin, const std::string& symbol) {
  const ScratchFolder scratch;
  write_file(scratch.path() / "kernel.cubin", cubin);
  return read_sass(output_of({nvidia_tool("nvdisasm"), "-c", "-ndf", "-fun",
                              std::to_string(symbol_index(cubin, symbol)), scratch.path() / "kernel.cubin"}));
}

}  // namespace lastbit
