#include "listings/code_hash.h"

#include "listings/amdgpu/bundle.h"
#include "listings/elf_file.h"
#include "support/hash.h"

namespace lastbit {

std::string hash_of_code(const std::string& binary, const std::string& left_out) {
  Strings parts;
  const auto add = [&](std::string_view bytes) {
    const ElfFile elf(bytes);
    for (const Elf64_Shdr& section : elf.sections()) {
      if (!left_out.empty() && elf.name_of(section).ends_with(left_out)) continue;
      if (section.sh_type == SHT_PROGBITS && (section.sh_flags & SHF_ALLOC) != 0)
        parts.push_back(hash_of(elf.contents(section)));
    }
  };
  if (binary.starts_with(ELFMAG)) {
    add(binary);
  } else {
    amdgpu::for_each_code_object(binary, add);
  }
  return hash_of_all(parts);
}

}  // namespace lastbit
