// The one place where bytes become text.
#pragma once

#include <string>

namespace lastbit {

// The encoding that a byte order mark names, as "UTF-8" or "UTF-16LE". Empty if the bytes start with none.
std::string_view marked_encoding(std::string_view bytes);

// Text as editors and Windows shells save it, as UTF-8 with no byte order mark.
std::string as_utf8(std::string_view bytes);

// Bytes that are not UTF-8, and characters that XML forbids or that steer a terminal, become U+FFFD.
std::string printable(std::string_view text);

}  // namespace lastbit
