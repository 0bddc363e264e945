// A number as it is written in a log, and when two are the same.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "drift/data/digest.h"
#include "support/text.h"

namespace lastbit::drift {

struct Number {
  enum class Kind : std::uint8_t {
    integer,  // As written: no point and no exponent.
    decimal,
    hex_float,
    special,  // An infinity or a NaN.
    code,     // A hash, a bit pattern, or an integer with leading zeros. Only its text counts.
  };

  std::string_view text;
  double value = 0;
  std::int32_t last_place = 0;  // The power of ten of a decimal number's last digit.
  std::uint32_t digits = 0;     // How many a decimal number has, without leading zeros.
  std::uint32_t column = 0;     // In a table.
  Kind kind = Kind::code;
  bool is_double = false;      // The text says no more than `value` does.
  bool keeps_case = false;     // A code that may be base64 rather than hex.
  bool is_incidental = false;  // It describes the run, as a timing does, and is not a result.

  [[nodiscard]] bool is_real() const { return kind != Kind::integer && kind != Kind::code; }
  [[nodiscard]] bool is_in_base_ten() const { return kind == Kind::integer || kind == Kind::decimal; }
  // One unit of its last digit; zero unless it is in base ten.
  [[nodiscard]] double last_unit() const;
};

struct Marks {
  char point = '.';
  char group = 0;  // Between thousands.
};

// The number at the start of the text, which it views: an integer, a decimal number with C's or Fortran's
// exponent, a hex float, an infinity, a NaN or a code.
std::optional<Number> scan_number(std::string_view text, Marks marks = {});

// Whether they are one number, however it is written. The sign of zero counts, and so does a NaN's.
bool same_number(const Number& a, const Number& b);
// Numbers with the same key are the same number.
std::string key_of(const Number& number);
// The same as adding its key.
void add_key(Digest& digest, const Number& number);

// Sets `is_incidental` for each of a line's numbers, which view it. `header` names the columns of a table,
// and may be empty.
void mark_incidental(std::string_view line, std::span<Number> numbers, const Strings& header);

// Whether a number, which views the line, is a checksum or a bit pattern, rather than a count, an id or an
// address.
bool is_checksum(std::string_view line, const Number& number);

}  // namespace lastbit::drift
