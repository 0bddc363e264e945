// Several whole reports as one.
#pragma once

#include <string>
#include <vector>

#include "reports/model/result.h"

namespace lastbit {

struct NamedReport {
  std::string name;  // For errors.
  Report report;
};

// One after another. Throws InputError if one is there twice.
Report concatenated(std::vector<NamedReport> reports);

}  // namespace lastbit
