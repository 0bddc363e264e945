// A stored report as text, in the layout of the command that made it.
#pragma once

#include <string>

#include "reports/text_layout.h"

namespace lastbit {

// "sweep", for the report of "lastbit sweep fmin.f32"; empty for one that several commands made.
std::string command_of(const Report& report);

std::string stored_text(const Report& report, const TextStyle& style);

}  // namespace lastbit
