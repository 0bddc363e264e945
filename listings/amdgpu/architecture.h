// AMD's processors, and the ways in which they differ that matter here.
#pragma once

#include <cstdint>
#include <string_view>

#include "support/text.h"

namespace lastbit::amdgpu {

enum class Fp8 : std::uint8_t { none, fnuz, ocp };

struct Architecture {
  std::string_view name;
  unsigned machine;  // The low byte of an ELF header's flags.
  int generation;    // 9 for gfx90a, 11 for gfx1100.
  int first_llvm;    // The first release that knows it.
  Fp8 fp8 = Fp8::none;
  // The source of the evaluator's semantics; empty for one that it does not model.
  std::string_view modelled_from;

  [[nodiscard]] bool has_ieee_bit() const { return generation < 12; }
};

// Null if there is none such.
const Architecture* find_architecture(std::string_view name);
const Architecture* find_machine(unsigned machine);

Strings modelled_architectures();

}  // namespace lastbit::amdgpu
