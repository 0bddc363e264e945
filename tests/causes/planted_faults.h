// Generates kernels of the dialect, some clean and some with faults of known kinds.
#pragma once

#include <string>
#include <vector>

#include "reports/model/result.h"

namespace lastbit::test {

inline constexpr int planted_size = 32768;

// The host's view of the struct that the generated source declares.
struct PlantedParameters {
  const void* operands;  // Three arrays, end to end.
  void* scratch;
  void* out;
};

struct PlantedKernel {
  std::string name;
  const Format* format;
  bool starts_from_zero;  // The host clears the output.
  Strings faults;         // Sorted kinds; none for a control.
  std::size_t source;
  int first_line;
  int last_line;
};

struct Planting {
  Strings sources;  // Several, so that they build in parallel.
  std::vector<PlantedKernel> kernels;
};

Planting plant_faults(std::uint64_t seed);

}  // namespace lastbit::test
