// A report as one HTML page. It has no script, and loads nothing.
#pragma once

#include <string>

#include "reports/result.h"

namespace lastbit {

std::string to_html(const Report& report);

}  // namespace lastbit
