// Tells the numbers that describe a run, such as timings and progress, from those that it computes.
#pragma once

#include <vector>

#include "drift/data/number.h"
#include "support/text.h"

namespace lastbit::drift {

// For each of a line's numbers, which view it. `header` names the columns of a table, and may be empty.
std::vector<bool> find_incidental(std::string_view line, const std::vector<Number>& numbers,
                                  const Strings& header);

// Whether a number, which views the line, is a checksum or a bit pattern, rather than a count, an id or an
// address.
bool is_checksum(std::string_view line, const Number& number);

}  // namespace lastbit::drift
