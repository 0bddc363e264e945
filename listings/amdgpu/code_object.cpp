#include "listings/amdgpu/code_object.h"

#include <algorithm>
#include <cstddef>
#include <map>

#include "support/errors.h"

namespace lastbit::amdgpu {
namespace {

constexpr unsigned clamp_bit = 21;
constexpr unsigned ieee_bit = 23;
constexpr unsigned f16_overflow_bit = 26;

const Architecture& known_architecture(std::string_view bytes) {
  const auto header = record_at<Elf64_Ehdr>(bytes, 0);
  if (header.e_machine != EM_AMDGPU) throw InputError("it is not an AMD code object");
  const Architecture* architecture = architecture_of(bytes);
  if (architecture == nullptr) {
    throw Unavailable("its AMD processor, number {:#x}, is not one that lastbit knows",
                      header.e_flags & 0xffU);
  }
  return *architecture;
}

bool is_defined(const Elf64_Sym& symbol) {
  return symbol.st_shndx != SHN_UNDEF && symbol.st_shndx < SHN_LORESERVE;
}

std::string_view bytes_of(const ElfFile& elf, const Elf64_Sym& symbol, std::uint64_t size) {
  const Elf64_Shdr& section = elf.section(symbol.st_shndx);
  return part_of(elf.contents(section), symbol.st_value - section.sh_addr, size);
}

// The kernel descriptors, by the names of their kernels.
std::map<std::string_view, std::string_view> descriptors_in(const ElfFile& elf) {
  std::map<std::string_view, std::string_view> descriptors;
  for (const ElfFile::Symbol& symbol : elf.symbols()) {
    if (is_defined(symbol) && symbol.name.ends_with(".kd"))
      descriptors[symbol.name.substr(0, symbol.name.size() - 3)] =
          bytes_of(elf, symbol, sizeof(KernelDescriptor));
  }
  return descriptors;
}

}  // namespace

unsigned KernelDescriptor::argument_register() const {
  return (has_property(0) ? 4 : 0) + (has_property(1) ? 2 : 0) + (has_property(2) ? 2 : 0);
}

Mode::Mode(const KernelDescriptor& descriptor, const Architecture& architecture) {
  const std::uint32_t word = descriptor.resources1;
  // gfx12 gave the two bits other uses, and always acts as if both were set.
  const std::uint32_t flags =
      architecture.has_ieee_bit() ? (word >> clamp_bit & 1U) | (word >> ieee_bit & 1U) << 1U : 3U;
  bits = (word >> 12U & 0xffU) | flags << 8U | (word >> f16_overflow_bit & 1U) << 23U;
}

const Architecture* architecture_of(std::string_view bytes) {
  return find_machine(record_at<Elf64_Ehdr>(bytes, 0).e_flags & 0xffU);
}

CodeObject::CodeObject(std::string_view bytes) : elf(bytes), architecture(known_architecture(bytes)) {
  const std::map<std::string_view, std::string_view> descriptors = descriptors_in(elf);
  for (const ElfFile::Symbol& symbol : elf.symbols()) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || !is_defined(symbol) || symbol.st_size == 0) continue;
    Function& function = functions.emplace_back(symbol.name, bytes_of(elf, symbol, symbol.st_size),
                                                symbol.st_shndx, symbol.st_value);
    if (const auto found = descriptors.find(symbol.name); found != descriptors.end())
      function.descriptor = record_at<KernelDescriptor>(found->second, 0);
  }
  std::ranges::stable_sort(
      functions, {}, [](const Function& function) { return std::pair(function.section, function.address); });
}

std::string with_ieee_mode_off(std::string bytes) {
  for (const auto& [name, descriptor] : descriptors_in(ElfFile(bytes))) {
    char& byte =
        bytes[descriptor.data() - bytes.data() + offsetof(KernelDescriptor, resources1) + (ieee_bit / 8)];
    byte = static_cast<char>(static_cast<unsigned char>(byte) & ~(1U << ieee_bit % 8));
  }
  return bytes;
}

}  // namespace lastbit::amdgpu
