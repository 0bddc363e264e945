// An AMD code object, linked or not: its functions, and each kernel's descriptor.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "listings/amdgpu/architecture.h"
#include "listings/elf_file.h"

namespace lastbit::amdgpu {

// The 64 bytes of NAME.kd, as LLVM's "User Guide for AMDGPU Backend" lays them out.
struct KernelDescriptor {
  std::uint32_t group_bytes;
  std::uint32_t private_bytes;
  std::uint32_t argument_bytes;
  std::uint32_t unused[9];
  std::uint32_t resources1;
  std::uint32_t resources2;
  std::uint16_t properties;
  std::uint16_t preloaded_arguments;
  std::uint32_t reserved;

  [[nodiscard]] bool has_property(unsigned bit) const { return (properties >> bit & 1U) != 0; }
  [[nodiscard]] unsigned lanes() const { return has_property(10) ? 32 : 64; }
  // The register that holds the low half of the arguments' address when a wave starts.
  [[nodiscard]] unsigned argument_register() const;
};
static_assert(sizeof(KernelDescriptor) == 64);

// The floating-point part of a wave's MODE register.
struct Mode {
  std::uint32_t bits = 0x3f0;

  Mode() = default;
  Mode(const KernelDescriptor& descriptor, const Architecture& architecture);

  // Each takes whether the format is f32; f16 and f64 share their settings.
  [[nodiscard]] unsigned rounding(bool is_f32) const { return bits >> (is_f32 ? 0U : 2U) & 3U; }
  [[nodiscard]] bool flushes_inputs(bool is_f32) const { return (bits >> (is_f32 ? 4U : 6U) & 1U) == 0; }
  [[nodiscard]] bool flushes_results(bool is_f32) const { return (bits >> (is_f32 ? 5U : 7U) & 1U) == 0; }
  [[nodiscard]] bool clamps_nan_to_zero() const { return (bits >> 8U & 1U) != 0; }
  [[nodiscard]] bool ieee() const { return (bits >> 9U & 1U) != 0; }
  [[nodiscard]] bool f16_saturates() const { return (bits >> 23U & 1U) != 0; }
};

struct Function {
  std::string_view symbol;
  std::string_view code;
  unsigned section = 0;
  std::uint64_t address = 0;                   // In an unlinked object, from the start of its section.
  std::optional<KernelDescriptor> descriptor;  // Of a kernel.
};

// The bytes must outlive it.
struct CodeObject {
  // Throws InputError if it is damaged, and Unavailable for a processor that is not known.
  explicit CodeObject(std::string_view bytes);

  ElfFile elf;
  const Architecture& architecture;
  std::vector<Function> functions;

  [[nodiscard]] unsigned version() const { return elf.header().e_ident[EI_ABIVERSION] + 2U; }
};

// Null for a code object of an unknown processor.
const Architecture* architecture_of(std::string_view bytes);

// The same code, with the IEEE bit of every kernel cleared.
std::string with_ieee_mode_off(std::string bytes);

}  // namespace lastbit::amdgpu
