// A named set of inputs, which a kernel can count out. docs/commands.md says what each holds.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "probes/kernels/inputs.h"
#include "semantics/specification.h"
#include "support/text.h"

namespace lastbit {

struct InputSet {
  std::string name;
  bool exhaustive = false;
  std::uint32_t tile = 0;  // A power of two, if the last operand runs through whole aligned tiles.
  std::vector<kernels::Segment> segments;
  std::vector<kernels::U64> offsets;
  kernels::Axis a{};
  kernels::Axis b{};
  kernels::Pairing pairing = kernels::Pairing::none;
  std::uint64_t seed = 0;

  [[nodiscard]] std::uint64_t size() const {
    return pairing == kernels::Pairing::crossed ? a.size * b.size : a.size;
  }
  // Points into this object.
  [[nodiscard]] kernels::Inputs view() const {
    return {segments.data(), offsets.data(), a, b, pairing, seed};
  }
};

struct IndexRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] std::uint64_t size() const { return end - begin; }
  // The set's tile length if the range is whole tiles, else zero.
  [[nodiscard]] std::uint32_t tile_in(const InputSet& inputs) const {
    return inputs.tile != 0 && begin % inputs.tile == 0 && end % inputs.tile == 0 ? inputs.tile : 0;
  }
};
LASTBIT_SENDABLE(IndexRange, begin, end)

}  // namespace lastbit
