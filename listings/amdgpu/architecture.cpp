#include "listings/amdgpu/architecture.h"

#include <algorithm>
#include <array>

namespace lastbit::amdgpu {
namespace {

using enum Fp8;

// The numbers are those of LLVM's "User Guide for AMDGPU Backend", under EF_AMDGPU_MACH.
constexpr auto architectures = std::to_array<Architecture>({
    {"gfx801", 0x28, 8, 14},
    {"gfx802", 0x29, 8, 14},
    {"gfx803", 0x2a, 8, 14, none, "the GCN3 manual, with min/max inferred from CDNA2"},
    {"gfx805", 0x3c, 8, 14},
    {"gfx810", 0x2b, 8, 14},
    {"gfx900", 0x2c, 9, 14},
    {"gfx902", 0x2d, 9, 14},
    {"gfx904", 0x2e, 9, 14},
    {"gfx906", 0x2f, 9, 14},
    {"gfx908", 0x30, 9, 14},
    {"gfx909", 0x31, 9, 14},
    {"gfx90a", 0x3f, 9, 14, none, "the CDNA2 manual"},
    {"gfx90c", 0x32, 9, 14},
    {"gfx942", 0x4c, 9, 17, fnuz, "the CDNA3 manual, with min/max inferred from CDNA2"},
    {"gfx950", 0x4f, 9, 20, ocp, "the CDNA4 manual"},
    {"gfx9-generic", 0x51, 9, 19},
    {"gfx9-4-generic", 0x5f, 9, 20},
    {"gfx1010", 0x33, 10, 14},
    {"gfx1011", 0x34, 10, 14},
    {"gfx1012", 0x35, 10, 14},
    {"gfx1013", 0x42, 10, 14},
    {"gfx1030", 0x36, 10, 14},
    {"gfx1031", 0x37, 10, 14},
    {"gfx1032", 0x38, 10, 14},
    {"gfx1033", 0x39, 10, 14},
    {"gfx1034", 0x3e, 10, 14},
    {"gfx1035", 0x3d, 10, 14},
    {"gfx1036", 0x45, 10, 15},
    {"gfx10-1-generic", 0x52, 10, 19},
    {"gfx10-3-generic", 0x53, 10, 19},
    {"gfx1100", 0x41, 11, 15, none, "the RDNA3 manual"},
    {"gfx1101", 0x46, 11, 15},
    {"gfx1102", 0x47, 11, 15},
    {"gfx1103", 0x44, 11, 15},
    {"gfx1150", 0x43, 11, 17},
    {"gfx1151", 0x4a, 11, 17},
    {"gfx1152", 0x55, 11, 19},
    {"gfx11-generic", 0x54, 11, 19},
    {"gfx1200", 0x48, 12, 18, ocp, "the RDNA4 manual"},
    {"gfx1201", 0x4e, 12, 18, ocp},
    {"gfx12-generic", 0x59, 12, 19, ocp},
});

const Architecture* find_by(const auto& value, auto member) {
  const auto* const found = std::ranges::find(architectures, value, member);
  return found == architectures.end() ? nullptr : found;
}

}  // namespace

const Architecture* find_architecture(std::string_view name) { return find_by(name, &Architecture::name); }
const Architecture* find_machine(unsigned machine) { return find_by(machine, &Architecture::machine); }

Strings modelled_architectures() {
  Strings names;
  for (const Architecture& architecture : architectures) {
    if (!architecture.modelled_from.empty()) names.emplace_back(architecture.name);
  }
  return names;
}

}  // namespace lastbit::amdgpu
