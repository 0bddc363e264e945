// `lastbit inspect`: the floating-point instructions of one build, or how two builds differ.
#pragma once

#include <optional>
#include <string>

#include "compiler_checks/listing_source.h"

namespace lastbit {

// Only the kernels whose names match the glob, or hold it, are reported.
void inspect(const Inspected& first, const std::optional<Inspected>& second,
             const std::string& kernel_pattern, Report& report);

}  // namespace lastbit
