// Classes of ASCII characters, whatever the locale.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace lastbit::drift {

constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return lower(c) >= 'a' && lower(c) <= 'z'; }
inline bool is_hex_digit(char c) { return is_digit(c) || (lower(c) >= 'a' && lower(c) <= 'f'); }
inline bool is_wordy(char c) {
  static constexpr auto table = [] {
    std::array<bool, 256> all{};
    for (char own = '0'; own <= 'z'; ++own) all.at(own) = is_digit(own) || is_letter(own) || own == '_';
    return all;
  }();
  return table[static_cast<unsigned char>(c)];
}
inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline bool is_one_of(char c, std::string_view these) {
  bool is_found = false;
#pragma GCC unroll 8
  for (const char own : these) is_found |= own == c;
  return is_found;
}

inline constexpr std::string_view unicode_minus = "\xe2\x88\x92";

// The length of the plus or minus sign that starts the text; zero if there is none.
inline std::size_t sign_length(std::string_view text) {
  if (text.starts_with(unicode_minus)) return unicode_minus.size();
  return text.starts_with('+') || text.starts_with('-') ? 1 : 0;
}

// Zero outside the text, on either side.
inline char char_at(std::string_view text, std::size_t at) { return at < text.size() ? text[at] : '\0'; }

inline std::string lowered(std::string_view text) {
  std::string own(text);
  std::ranges::transform(own, own.begin(), lower);
  return own;
}

inline std::string without_digits(std::string text) {
  std::erase_if(text, is_digit);
  return text;
}

inline std::string_view leading(std::string_view text, bool (*belongs)(char)) {
  std::size_t size = 0;
  while (size < text.size() && belongs(text[size])) ++size;
  return text.substr(0, size);
}

// Takes the last word off the text, with the punctuation that follows it. Empty if there is none.
inline std::string_view take_last_word(std::string_view& text) {
  while (!text.empty() && !is_wordy(text.back())) text.remove_suffix(1);
  std::size_t start = text.size();
  while (start > 0 && is_wordy(text[start - 1])) --start;
  const std::string_view word = text.substr(start);
  text.remove_suffix(word.size());
  return word;
}

}  // namespace lastbit::drift
