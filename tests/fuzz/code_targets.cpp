// Compiled code, and what other tools print of it.
#include "drift/bisect/edits.h"
#include "listings/amdgpu/bundle.h"
#include "listings/amdgpu/code_object.h"
#include "listings/amdgpu/operation.h"
#include "listings/listing.h"
#include "listings/sass_effects.h"
#include "tests/fuzz/targets.h"

namespace lastbit::fuzz {

void sass(std::string_view text) {
  read_sass(text);
  read_sass_effects(text);
}

void ptx(std::string_view text) { read_ptx(text); }

void tool_output(std::string_view text) {
  accepts([](std::string_view own) { amdgpu::parse_operations(own); }, text);
  accepts([](std::string_view own) { drift::read_edits(own); }, text);
  accepts([](std::string_view own) { read_ir(own); }, text);
  read_x86(text);
}

void object(std::string_view bytes) {
  if (amdgpu::holds_code_objects(bytes)) {
    amdgpu::for_each_code_object(bytes, [](std::string_view own) {
      const amdgpu::CodeObject read(own);
      require(amdgpu::with_ieee_mode_off(std::string(own)).size() == own.size(), "only bits are cleared");
    });
    return;
  }
  const ElfFile elf(bytes);
  for (const Elf64_Shdr& section : elf.sections())
    require(elf.name_of(section).size() < bytes.size(), "a name fits");
  require(elf.symbols().size() < bytes.size(), "the symbols fit");
}

}  // namespace lastbit::fuzz
