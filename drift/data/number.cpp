#include "drift/data/number.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "drift/data/characters.h"

namespace lastbit::drift {
namespace {

using Kind = Number::Kind;

// A decimal number of so many digits survives a trip through a normal double.
constexpr std::size_t safe_digits = 15;
constexpr std::size_t most_digits_of_a_double = 767;
constexpr std::size_t hex_digits_of_a_long_double = 16;
constexpr std::size_t longest_exponent = 6;
constexpr std::size_t shortest_hash = 7;
constexpr char double_mark = 'd';

void drop_leading_zeros(std::string& digits) {
  digits.erase(0, std::min(digits.find_first_not_of('0'), digits.size()));
}

// The significant digits of a number in base ten, without its marks.
std::string digits_of(std::string_view text, std::size_t count) {
  std::string digits;
  for (std::size_t i = 0; digits.size() < count; ++i) {
    if (is_digit(text[i]) && (text[i] != '0' || !digits.empty())) digits += text[i];
  }
  return digits;
}

template <class... Precision>
bool prints_as(double value, std::string_view digits, Precision... precision) {
  std::array<char, most_digits_of_a_double + 16> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  char* end =
      std::to_chars(buffer.begin(), buffer.end(), value, std::chars_format::scientific, precision...).ptr;
  end = std::remove(buffer.begin(), std::find(buffer.begin(), end, 'e'), '.');
  return std::string_view(buffer.begin(), end) == digits;
}

// 0.10000000000000001 is a double printed to 17 digits. No double prints as 0.10000000000000002.
bool is_print_of_a_double(double value, const std::string& digits) {
  const std::size_t count = digits.size();
  if (count == 0 || (count <= safe_digits && std::isnormal(value))) return true;
  if (value == 0 || std::isinf(value) || count > most_digits_of_a_double) return false;
  return prints_as(value, digits, static_cast<int>(count) - 1) || prints_as(value, digits);
}

double value_of(const std::string& digits, long last_place) {
  const std::string plain = "0" + digits + "e" + std::to_string(last_place);
  double value = 0;
  const bool fits = std::from_chars(plain.data(), plain.data() + plain.size(), value).ec == std::errc();
  return fits ? value : std::strtod(plain.c_str(), nullptr);
}

class Scanner {
 public:
  Scanner(std::string_view text, Marks marks) : text_(text), marks_(marks) {}

  std::optional<Number> scan() {
    at_ = sign_length(text_);
    const bool is_negative = at_ > 0 && text_.front() != '+';
    const std::size_t start = at_;
    if (!(takes("0x") ? scan_hex() : scan_special() || scan_decimal())) {
      if (start != 0 || !scan_hash()) return std::nullopt;
    }
    number_.text = text_.substr(0, at_);
    if (is_negative) number_.value = -number_.value;
    return number_;
  }

 private:
  [[nodiscard]] char peek(std::size_t ahead = 0) const { return lower(char_at(text_, at_ + ahead)); }

  bool takes(std::string_view word) {
    for (std::size_t i = 0; i < word.size(); ++i) {
      if (peek(i) != word[i]) return false;
    }
    at_ += word.size();
    return true;
  }

  std::string_view run_of(bool (*belongs)(char)) {
    const std::string_view run = leading(text_.substr(at_), belongs);
    at_ += run.size();
    return run;
  }

  // `letters` is how many characters announce it.
  bool scan_exponent(std::size_t letters, long& exponent) {
    const bool is_negative = peek(letters) == '-';
    const std::size_t lead = letters + (is_negative || peek(letters) == '+' ? 1 : 0);
    const std::string_view digits = leading(text_.substr(at_ + lead), is_digit);
    if (digits.empty() || digits.size() > longest_exponent) return false;
    std::from_chars(digits.begin(), digits.end(), exponent);
    if (is_negative) exponent = -exponent;
    at_ += lead + digits.size();
    return true;
  }

  bool scan_hash() {
    at_ = 0;
    number_ = {};
    const std::string_view run = run_of(is_hex_digit);
    return run.size() >= shortest_hash && !is_wordy(peek()) && std::ranges::any_of(run, is_digit);
  }

  bool scan_hex() {
    const std::size_t start = at_ - 2;
    std::string digits(run_of(is_hex_digit));
    const std::size_t whole_end = at_;
    if (takes(".")) digits += run_of(is_hex_digit);
    if (long exponent = 0; digits.empty() || peek() != 'p' || !scan_exponent(1, exponent)) {
      at_ = whole_end;
      return at_ > start + 2 && !is_wordy(peek());
    }
    const long double wide = std::strtold(std::string(text_.substr(start, at_ - start)).c_str(), nullptr);
    drop_leading_zeros(digits.erase(digits.find_last_not_of('0') + 1));
    number_.kind = Kind::hex_float;
    number_.value = static_cast<double>(wide);
    number_.is_double = digits.empty() || (digits.size() <= hex_digits_of_a_long_double && wide != 0 &&
                                           std::isfinite(wide) && wide == number_.value);
    return true;
  }

  bool scan_special() {
    if (!is_letter(peek())) return false;
    const std::size_t start = at_;
    number_.is_double = true;
    if (takes("nan")) {
      number_.value = NAN;
      if (takes("(0x")) {
        number_.is_double = run_of(is_hex_digit).empty();
        takes(")");
      }
    } else if (takes("infinity") || takes("inf")) {
      number_.value = INFINITY;
    }
    if (is_wordy(peek())) at_ = start;
    number_.kind = Kind::special;
    return at_ != start;
  }

  // Returns how many there are. Their value overflows only where it is not used.
  std::size_t take_digits() {
    const std::size_t start = at_;
    for (; at_ < text_.size() && is_digit(text_[at_]); ++at_) {
      number_.digits += number_.digits != 0 || text_[at_] != '0' ? 1 : 0;
      significand_ = (significand_ * 10) + (text_[at_] - '0');
    }
    return at_ - start;
  }

  std::size_t take_whole_part() {
    std::size_t count = take_digits();
    while (marks_.group != 0 && peek() == marks_.group && is_digit(peek(1))) {
      ++at_;
      count += take_digits();
    }
    return count;
  }

  void set_value() {
    static constexpr std::array powers{1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                       1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    const auto places = static_cast<std::size_t>(std::abs(number_.last_place));
    // Both operands are then exact, so there is one rounding (Clinger, 1990).
    if (number_.digits <= safe_digits && places < powers.size()) {
      const auto whole = static_cast<double>(static_cast<std::int64_t>(significand_));
      number_.value = number_.last_place < 0 ? whole / powers[places] : whole * powers[places];
      number_.is_double = true;
      return;
    }
    const std::string digits = digits_of(text_, number_.digits);
    number_.value = value_of(digits, number_.last_place);
    number_.is_double = is_print_of_a_double(number_.value, digits);
  }

  [[nodiscard]] bool starts_with_zero() const { return *std::ranges::find_if(text_, is_digit) == '0'; }

  // 1e5 and 25e3 are numbers. 0e12, 1e05 and 1234e56 are more likely parts of a hash.
  [[nodiscard]] bool looks_like_hex(std::size_t whole, std::string_view exponent) const {
    if (exponent.size() < 2 || !is_digit(exponent[1]) || exponent.substr(1) == "0") return false;
    return starts_with_zero() || exponent[1] == '0' || exponent.size() > 4 ||
           whole + exponent.size() >= shortest_hash;
  }

  bool scan_decimal() {
    const std::size_t whole = take_whole_part();
    const bool has_point = peek() == marks_.point && (is_digit(peek(1)) || (whole != 0 && peek(1) != '.'));
    at_ += has_point ? 1 : 0;
    const std::size_t fraction = take_digits();
    if (whole == 0 && fraction == 0) return false;
    if (peek() == '.' && is_digit(peek(1))) return false;  // A version, a date or an address.
    const std::size_t mantissa_end = at_;
    long exponent = 0;
    const bool has_letter =
        peek() == 'e' || ((peek() == 'd' || peek() == 'q') && (has_point || !is_digit(peek(1))));
    // Fortran drops the letter from an exponent of three digits.
    const bool is_bare = whole <= 1 && fraction != 0 && (peek() == '+' || peek() == '-') && peek(1) >= '1' &&
                         peek(1) <= '3' && is_digit(peek(2)) && is_digit(peek(3)) && !is_wordy(peek(4)) &&
                         peek(4) != '.';
    const bool has_exponent = (has_letter || is_bare) && scan_exponent(has_letter ? 1 : 0, exponent);
    if (!has_point && is_start_of_a_word(whole, text_.substr(mantissa_end, at_ - mantissa_end))) return false;
    number_.kind = has_point || has_exponent ? Kind::decimal : Kind::integer;
    number_.last_place = static_cast<std::int32_t>(exponent - static_cast<long>(fraction));
    set_value();
    if (number_.kind == Kind::integer && whole > 1 && starts_with_zero()) {
      number_.kind = Kind::code;
      number_.is_double = false;
    }
    return true;
  }

  // Digits may be followed by a unit, as in 12ms, but not by the rest of a hash, as in 3e51f0 or 12ab34.
  [[nodiscard]] bool is_start_of_a_word(std::size_t whole, std::string_view exponent) const {
    const std::string_view rest = leading(text_.substr(at_), is_wordy);
    if (!exponent.empty()) return !rest.empty() || looks_like_hex(whole, exponent);
    return std::ranges::any_of(rest, is_digit) ||
           (!rest.empty() && std::ranges::all_of(rest, is_hex_digit) && whole + rest.size() >= shortest_hash);
  }

  std::string_view text_;
  Marks marks_;
  std::size_t at_ = 0;
  Number number_;
  std::uint64_t significand_ = 0;
};

std::string exact_text(const Number& number) {
  if (number.keeps_case) return std::string(number.text);
  if (!number.is_in_base_ten()) return lowered(number.text);
  const std::string digits = digits_of(number.text, number.digits);
  const std::size_t kept = digits.find_last_not_of('0') + 1;
  return (std::signbit(number.value) ? "-" : "") + digits.substr(0, kept) + "e" +
         std::to_string(number.last_place + static_cast<long>(digits.size() - kept));
}

}  // namespace

double Number::last_unit() const {
  return is_in_base_ten() ? std::pow(10.0, static_cast<double>(last_place)) : 0;
}

std::optional<Number> scan_number(std::string_view text, Marks marks) { return Scanner(text, marks).scan(); }

bool same_number(const Number& a, const Number& b) {
  if (a.is_double && b.is_double)
    return std::bit_cast<std::uint64_t>(a.value) == std::bit_cast<std::uint64_t>(b.value);
  return a.is_in_base_ten() == b.is_in_base_ten() && exact_text(a) == exact_text(b);
}

std::string key_of(const Number& number) {
  if (!number.is_double) return (number.is_in_base_ten() ? "x" : "t") + exact_text(number) + ";";
  return double_mark + std::string(reinterpret_cast<const char*>(&number.value), sizeof number.value);
}

void add_key(Digest& digest, const Number& number) {
  number.is_double ? digest.add(double_mark, number.value) : digest.add(key_of(number));
}

}  // namespace lastbit::drift
