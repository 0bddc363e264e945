// The survey as one screen of findings: results that say the same thing share a line.
#pragma once

#include <string>

#include "reports/result.h"
#include "reports/text_layout.h"

namespace lastbit {

std::string survey_text(const Report& report, const TextStyle& style);

}  // namespace lastbit
