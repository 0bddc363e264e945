#include "targets/cpu/libraries.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#include "listings/elf_file.h"
#include "support/errors.h"
#include "support/process.h"

namespace lastbit {
namespace {

std::string loader_path() {
  Dl_info loader{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number.
  if (dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader) == 0)
    throw Unavailable("cannot find the dynamic loader, to ask it which libraries the subject uses");
  return loader.dli_fname;
}

}  // namespace

bool is_runtime_library(const Path& library) {
  const std::string stem = split(library.filename().string(), '.').front();
  return stem.starts_with("ld-linux") ||
         contains(Strings{"libc", "libm", "libmvec", "libdl", "libpthread", "libgcc_s", "libstdc++"}, stem);
}

Strings needed_libraries(const std::string& binary) {
  const ElfFile elf(binary);
  const std::string_view entries = elf.contents(".dynamic");
  const std::string_view strings = elf.contents(".dynstr");
  Strings names;
  for (std::size_t at = 0; at + sizeof(Elf64_Dyn) <= entries.size(); at += sizeof(Elf64_Dyn)) {
    const auto entry = record_at<Elf64_Dyn>(entries, at);
    if (entry.d_tag != DT_NEEDED) continue;
    const std::string_view rest = strings.substr(entry.d_un.d_val);
    names.emplace_back(rest.substr(0, rest.find('\0')));
  }
  return names;
}

Strings imported_symbols(std::string_view binary) {
  const ElfFile elf(binary);
  Strings names;
  for (const Elf64_Shdr& section : elf.sections()) {
    if (section.sh_type != SHT_DYNSYM) continue;
    for (const ElfFile::Symbol& symbol : elf.symbols(section)) {
      if (symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL)
        names.emplace_back(symbol.name);
    }
  }
  return names;
}

std::vector<Path> loaded_libraries(const std::string& binary) {
  if (needed_libraries(binary).empty()) return {};
  const ScratchFolder scratch;
  write_file(scratch.path() / "module.so", binary);
  const Finished listed = run({.words = {loader_path(), "--list", scratch.path() / "module.so"}});
  if (!listed.succeeded()) throw Unavailable(std::string(trim(listed.errors)));
  // Each line is "NAME => FILE (ADDRESS)" or "FILE (ADDRESS)".
  std::vector<Path> files;
  for (const std::string& line : lines_of(listed.output)) {
    const std::size_t arrow = line.find(" => ");
    const std::string rest = arrow == std::string::npos ? line : line.substr(arrow + 4);
    const Path file = trim(rest.substr(0, rest.rfind(" (")));
    if (std::error_code ignored; std::filesystem::is_regular_file(file, ignored)) files.push_back(file);
  }
  return files;
}

std::vector<Path> libraries_opened_by_name(std::string_view binary, const Path& folder) {
  if (!contains(imported_symbols(binary), "dlopen")) return {};
  const Strings folders = joined({".", folder}, split(environment_variable("LD_LIBRARY_PATH"), ':'));
  const std::string_view strings = ElfFile(binary).contents(".rodata");
  std::vector<Path> files;
  for (std::size_t at = strings.find(".so"); at != std::string_view::npos; at = strings.find(".so", at + 1)) {
    const std::size_t start = strings.rfind('\0', at) + 1;
    const Path name = strings.substr(start, strings.find('\0', at) - start);
    for (const std::string& place : folders) {
      std::error_code ignored;
      if (std::filesystem::is_regular_file(place / name, ignored))
        append_once(files, std::filesystem::canonical(place / name));
    }
  }
  return files;
}

}  // namespace lastbit
