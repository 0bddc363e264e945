#include "drift/data/log_line.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>

namespace lastbit::drift {
namespace {

constexpr char number_mark = '\1';
constexpr std::size_t digits_of_a_double = 17;
constexpr std::size_t hex_digits_of_a_double = 14;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
bool is_hex_digit(char c) { return is_digit(c) || (lower(c) >= 'a' && lower(c) <= 'f'); }
bool is_wordy(char c) { return is_digit(c) || (lower(c) >= 'a' && lower(c) <= 'z') || c == '_'; }

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  // The number at the start of the text, if there is one.
  bool scan(Number& number) {
    const bool is_negative = peek() == '-';
    if (is_negative || peek() == '+') ++at_;
    if (!(takes("0x") ? scan_hex(number) : scan_special(number) || scan_decimal(number))) return false;
    number.text = text_.substr(0, at_);
    if (is_negative) number.value = -number.value;
    return true;
  }

 private:
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? lower(text_[at_ + ahead]) : '\0';
  }

  bool takes(std::string_view word) {
    for (std::size_t i = 0; i < word.size(); ++i) {
      if (peek(i) != word[i]) return false;
    }
    at_ += word.size();
    return true;
  }

  std::string_view run_of(bool (*belongs)(char)) {
    const std::size_t start = at_;
    while (belongs(peek())) ++at_;
    return text_.substr(start, at_ - start);
  }

  // `letters` is how many characters announce it.
  bool scan_exponent(std::size_t letters, long& exponent) {
    const bool has_sign = peek(letters) == '+' || peek(letters) == '-';
    if (!is_digit(peek(letters + (has_sign ? 1 : 0)))) return false;
    const bool is_negative = peek(letters) == '-';
    at_ += letters + (has_sign ? 1 : 0);
    for (const char digit : run_of(is_digit))
      exponent = std::min((10 * exponent) + (digit - '0'), 1'000'000L);
    if (is_negative) exponent = -exponent;
    return true;
  }

  // A hex integer is a word: it is as likely an address or a hash as a number.
  bool scan_hex(Number& number) {
    const std::size_t start = at_ - 2;
    std::string& digits = number.digits = run_of(is_hex_digit);
    if (takes(".")) digits += run_of(is_hex_digit);
    long exponent = 0;
    if (digits.empty() || peek() != 'p' || !scan_exponent(1, exponent)) return false;
    number.value = std::strtod(std::string(text_.substr(start, at_ - start)).c_str(), nullptr);
    std::ranges::transform(digits, digits.begin(), lower);
    digits.erase(digits.find_last_not_of('0') + 1)
        .erase(0, std::min(digits.find_first_not_of('0'), digits.size()));
    return true;
  }

  bool scan_special(Number& number) {
    const std::size_t start = at_;
    if (takes("nan")) {
      number.value = NAN;
      if (takes("(0x")) {
        const std::string_view digits = run_of(is_hex_digit);
        std::uint64_t payload = 0;
        std::from_chars(digits.data(), digits.data() + digits.size(), payload, 16);
        number.value =
            std::bit_cast<double>(std::bit_cast<std::uint64_t>(number.value) | (payload << 12U >> 12U));
        takes(")");
      }
    } else if (takes("infinity") || takes("inf")) {
      number.value = INFINITY;
    }
    if (is_wordy(peek())) at_ = start;
    return at_ != start;
  }

  bool scan_decimal(Number& number) {
    const std::string_view whole = run_of(is_digit);
    const bool has_point = peek() == '.' && (is_digit(peek(1)) || (!whole.empty() && peek(1) != '.'));
    at_ += has_point ? 1 : 0;
    const std::string_view fraction = run_of(is_digit);
    if (whole.empty() && fraction.empty()) return false;
    long exponent = 0;
    const bool has_letter =
        peek() == 'e' || ((peek() == 'd' || peek() == 'q') && (has_point || !is_digit(peek(1))));
    // Fortran drops the letter from an exponent of three digits.
    const bool is_bare = whole.size() <= 1 && !fraction.empty() && (peek() == '+' || peek() == '-') &&
                         peek(1) >= '1' && peek(1) <= '3' && is_digit(peek(2)) && is_digit(peek(3)) &&
                         !is_wordy(peek(4)) && peek(4) != '.';
    const bool has_exponent = (has_letter || is_bare) && scan_exponent(has_letter ? 1 : 0, exponent);
    // Part of a hash, such as 3e51f0, is no number.
    if (!has_point && has_exponent && is_wordy(peek())) return false;
    number.is_decimal = true;
    number.is_integer = !has_point && !has_exponent;
    number.digits.assign(whole).append(fraction).erase(
        0, std::min(number.digits.find_first_not_of('0'), number.digits.size()));
    number.last_place = exponent - static_cast<long>(fraction.size());
    const std::string plain = "0" + number.digits + "e" + std::to_string(number.last_place);
    if (std::from_chars(plain.data(), plain.data() + plain.size(), number.value).ec != std::errc())
      number.value = std::strtod(plain.c_str(), nullptr);
    return true;
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

std::pair<std::string_view, long> without_trailing_zeros(const Number& number) {
  const std::string_view digits =
      std::string_view(number.digits).substr(0, number.digits.find_last_not_of('0') + 1);
  return {digits,
          digits.empty() ? 0 : number.last_place + static_cast<long>(number.digits.size() - digits.size())};
}

}  // namespace

void split_line(std::string_view text, LogLine& line) {
  line.words.clear();
  line.numbers.clear();
  for (std::size_t at = 0; at < text.size();) {
    const char first = text[at];
    if (text.substr(at).starts_with("\x1b[")) {  // A colour.
      at = std::min(text.find_first_not_of("0123456789;", at + 2), text.size()) + 1;
      continue;
    }
    if (first == ' ' || first == '\t' || first == '"') {
      ++at;
      continue;
    }
    const bool may_start = is_digit(first) || first == '+' || first == '-' || first == '.' ||
                           lower(first) == 'n' || lower(first) == 'i';
    if (Number number; may_start && Scanner(text.substr(at)).scan(number)) {
      at += number.text.size();
      line.words += number_mark;
      line.numbers.push_back(std::move(number));
    } else if (is_wordy(first)) {
      if (!line.words.empty() && is_wordy(line.words.back())) line.words += ' ';
      for (; at < text.size() && is_wordy(text[at]); ++at) line.words += text[at];
    } else {
      line.words += text[at++];
    }
  }
}

bool same_number(const Number& a, const Number& b) {
  if (std::bit_cast<std::uint64_t>(a.value) != std::bit_cast<std::uint64_t>(b.value)) return false;
  if (!a.is_decimal && !b.is_decimal && std::max(a.digits.size(), b.digits.size()) > hex_digits_of_a_double)
    return a.digits == b.digits;
  if (!a.is_decimal || !b.is_decimal) return true;
  // 0.1 and 0.10000000000000001 are one double. Longer numbers, and those out of its range, may be of a wider
  // type.
  const bool is_wide = (a.is_integer && b.is_integer) || !std::isnormal(a.value) ||
                       std::min(a.digits.size(), b.digits.size()) > digits_of_a_double;
  return !is_wide || without_trailing_zeros(a) == without_trailing_zeros(b);
}

}  // namespace lastbit::drift
