// A report as the text that its command prints.
#pragma once

#include <string>

#include "reports/model/result.h"

namespace lastbit {

struct TextStyle {
  bool colour = false;
  std::size_t width = 100;
  bool verbose = false;  // Every result in full, with whole C++ names.
};

std::string to_text(const Report& report, const TextStyle& style);

}  // namespace lastbit
