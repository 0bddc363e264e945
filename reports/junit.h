// A report as JUnit XML, for CI systems.
#pragma once

#include <string>

#include "reports/model/result.h"

namespace lastbit {

// A suite for each target, and a case for each result. With a baseline, its changes are what fails.
std::string to_junit(const Report& report);

// Whether a text that starts so is one that to_junit wrote.
bool is_junit_report(std::string_view start);

}  // namespace lastbit
