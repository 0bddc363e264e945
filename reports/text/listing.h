// The results of `inspect` for one build: each kernel's instructions by source line.
#pragma once

#include <string>

#include "reports/model/result.h"
#include "reports/text/layout.h"

namespace lastbit {

std::string listing_text(const Report& report, const TextStyle& style);

}  // namespace lastbit
