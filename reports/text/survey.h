// The survey as one screen of findings: results that say the same thing share a line.
#pragma once

#include <string>

#include "reports/model/result.h"
#include "reports/text/layout.h"

namespace lastbit {

std::string survey_text(const Report& report, const TextStyle& style);

}  // namespace lastbit
