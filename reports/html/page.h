// A report as one HTML page. It has no script, and loads nothing.
#pragma once

#include <string>

#include "reports/model/result.h"

namespace lastbit {

std::string to_html(const Report& report);

// Whether a text that starts so is one that to_html wrote.
bool is_report_page(std::string_view start);

}  // namespace lastbit
