// Numbers as people paste them: decimal, hex float, bits, with C's suffixes, nan and inf.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "semantics/format.h"
#include "support/text.h"

namespace lastbit {

struct PastedValue {
  Value value;  // The nearest in the format.
  // The least and greatest values that print as these digits. They differ if a decimal is too short.
  Value low;
  Value high;

  bool is_printable = true;  // Some value of the format prints as these digits.

  [[nodiscard]] bool is_ambiguous() const { return low != high; }
  [[nodiscard]] bool admits(Value other) const;
};

// "0x" with no point and no exponent is a bit pattern. Throws InputError.
PastedValue parse_value(std::string_view text, const Format& format);

// The elements of "[1, 2, 3]", "[0.1]*640", "fill(0.1, 640)" or "ones(640)", as NumPy, PyTorch and Julia
// print or make them. Nothing if the text is no array. Throws InputError if it has none, or more than `most`.
std::optional<Strings> parse_array(std::string_view text, std::size_t most);

// Whether the text is a bit pattern of more than 32 bits.
bool is_wide_bits(std::string_view text);

// Replaces the minus signs, times signs and spaces that word processors and web pages put in.
std::string with_plain_symbols(std::string_view text);

}  // namespace lastbit
