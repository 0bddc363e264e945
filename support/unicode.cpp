#include "support/unicode.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

namespace lastbit {

std::string_view marked_encoding(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  const std::string start(bytes.substr(0, 4));
  const char* name =
      ucnv_detectUnicodeSignature(start.data(), static_cast<int>(start.size()), nullptr, &status);
  // The mark of UTF-7 is plain text in any other.
  return name == nullptr || bytes.starts_with('+') ? "" : name;
}

std::string as_utf8(std::string_view bytes) {
  const std::string_view encoding = marked_encoding(bytes);
  if (encoding.empty() || encoding == "UTF-8") return std::string(bytes.substr(encoding.empty() ? 0 : 3));
  std::string text;
  return icu::UnicodeString(bytes.data(), static_cast<int>(bytes.size()), std::string(encoding).c_str())
      .remove(0, 1)
      .toUTF8String(text);
}

std::string printable(std::string_view text) {
  icu::UnicodeString units = icu::UnicodeString::fromUTF8(text);
  for (int i = 0; i < units.length(); ++i) {
    const char16_t unit = units[i];
    const bool is_control =
        (unit < ' ' && unit != '\n' && unit != '\t' && unit != '\r') || (unit >= 0x7f && unit < 0xa0);
    if (is_control || unit >= 0xfffe) units.setCharAt(i, 0xfffd);
  }
  std::string result;
  return units.toUTF8String(result);
}

}  // namespace lastbit
