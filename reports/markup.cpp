#include "reports/markup.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace lastbit {
namespace {

// The length of the first character, if it is well formed (RFC 3629) and XML 1.0 allows it; else zero.
std::size_t character_length(std::string_view text) {
  const auto first = static_cast<std::uint8_t>(text[0]);
  if (first < 0x80) return (first >= ' ' && first != 0x7f) || first == '\n' || first == '\t' ? 1 : 0;
  const std::size_t length = std::countl_one(first);
  if (length < 2 || length > 4 || length > text.size()) return 0;
  std::uint32_t code = first & (0x7fU >> length);
  for (const unsigned char next : text.substr(1, length - 1)) {
    if (next >> 6U != 2) return 0;
    code = (code << 6U) | (next & 0x3fU);
  }
  constexpr std::array least{0U, 0U, 0xa0U, 0x800U, 0x10000U};
  const bool is_barred =
      (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff || code > 0x10ffff;
  return code < least.at(length) || is_barred ? 0 : length;
}

}  // namespace

Markup::Markup(const std::string& text) {
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t length = character_length(rest);
    switch (rest[0]) {
      case '&': markup_ += "&amp;"; break;
      case '<': markup_ += "&lt;"; break;
      case '>': markup_ += "&gt;"; break;
      case '"': markup_ += "&quot;"; break;
      case '\r': markup_ += "&#13;"; break;
      default: markup_ += length == 0 ? "\xef\xbf\xbd" : rest.substr(0, length);
    }
    rest.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

Markup Markup::trusted(std::string_view markup) {
  Markup own;
  own.markup_ = markup;
  return own;
}

Markup& Markup::operator+=(const Markup& more) {
  markup_ += more.markup_;
  return *this;
}

Markup element(const char* name, const Attributes& attributes, const Markup& contents) {
  std::string text = std::string("<") + name;
  for (const auto& [key, value] : attributes) {
    if (!value.empty()) text += std::string(" ") + key + "=\"" + Markup(value).str() + '"';
  }
  return Markup::trusted(text + ">" + contents.str() + "</" + name + ">");
}

Markup element(const char* name, const Markup& contents) { return element(name, {}, contents); }

}  // namespace lastbit
