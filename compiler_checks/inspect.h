// `lastbit inspect`: the floating-point instructions of one build, or how two builds differ.
#pragma once

#include <optional>
#include <string>

#include "compiler_checks/listing_source.h"

namespace lastbit {

void inspect(const Inspected& first, const std::optional<Inspected>& second, Report& report);

}  // namespace lastbit
