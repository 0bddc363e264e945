// The results of `inspect` for one build: each kernel's instructions by source line.
#pragma once

#include <string>

#include "reports/result.h"
#include "reports/text_layout.h"

namespace lastbit {

std::string listing_text(const Report& report, const TextStyle& style);

}  // namespace lastbit
