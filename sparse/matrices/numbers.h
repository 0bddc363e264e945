// Words and numbers in data files.
#pragma once

#include <optional>
#include <string_view>

namespace lastbit::sparse {

// Takes the next word off the front of `rest`; empty at the end. Spaces, tabs and `separators` divide words.
std::string_view next_word(std::string_view& rest, std::string_view separators = "");

// A decimal or a hex float, with a sign of either kind and an exponent as C or Fortran prints it. It may be
// infinite or a NaN.
std::optional<double> parse_number(std::string_view word);

}  // namespace lastbit::sparse
