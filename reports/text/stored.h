// A stored report as text, in the layout of the command that made it.
#pragma once

#include <string>

#include "reports/text/layout.h"

namespace lastbit {

std::string stored_text(const Report& report, const TextStyle& style);

}  // namespace lastbit
