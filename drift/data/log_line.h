// A line of a log, as numbers among words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lastbit::drift {

struct Number {
  std::string_view text;
  double value = 0;
  bool is_integer = false;  // As written: no point and no exponent.
  std::string digits;       // Without leading zeros.
  long last_place = 0;      // The power of ten of a decimal number's last digit.
  bool is_decimal = false;
};

struct LogLine {
  // With a mark for each number. Blanks count only where they part two words, and colours and double quotes
  // not at all.
  std::string words;
  std::vector<Number> numbers;
};

// Reads decimal numbers, hex floats, Fortran's exponents, infinities and NaNs. The numbers view the text.
void split_line(std::string_view text, LogLine& line);

// Whether they are one number, however it is written. The sign of zero counts, and so does a NaN's.
bool same_number(const Number& a, const Number& b);

}  // namespace lastbit::drift
