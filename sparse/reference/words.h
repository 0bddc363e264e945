// An array of f32 or f64 bits.
#pragma once

#include <cstdint>
#include <vector>

#include "semantics/format.h"

namespace lastbit::sparse {

struct Words {
  const Format* format = &formats::f32;
  std::vector<std::uint32_t> halves;  // As they lie in memory.

  [[nodiscard]] bool is_wide() const { return format->width() == 64; }
  [[nodiscard]] std::size_t size() const { return halves.size() / (is_wide() ? 2 : 1); }
  [[nodiscard]] std::uint64_t bits(std::size_t i) const {
    return is_wide() ? halves[2 * i] | (std::uint64_t{halves[(2 * i) + 1]} << 32U) : halves[i];
  }
  [[nodiscard]] Value operator[](std::size_t i) const { return {format, bits(i)}; }
};

}  // namespace lastbit::sparse
