#include "semantics/pasted_value.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include "semantics/reference.h"
#include "support/errors.h"
#include "support/text.h"

namespace lastbit {
namespace {

constexpr std::size_t longest_number = 1200;  // Enough for any double, written out in full.
constexpr mpfr_prec_t reading_precision = 4352;

std::string tidied(std::string_view text) {
  std::string plain(trim(with_plain_symbols(text)));
  while (plain.ends_with(',') || plain.ends_with(';')) plain.pop_back();
  std::erase_if(plain, [](char c) { return c == '\'' || c == '_'; });
  std::ranges::transform(plain, plain.begin(), [](unsigned char c) { return std::tolower(c); });
  return plain;
}

bool is_bits(std::string_view text) {
  return text.starts_with("0x") && text.find_first_of(".p") == std::string::npos;
}

[[noreturn]] void refuse(std::string_view text, std::string_view why) {
  throw InputError("'{}' {}", text.substr(0, 60), why);
}

Value parse_bits(std::string_view original, std::string_view digits, const Format& format) {
  while (digits.ends_with('u') || digits.ends_with('l')) digits.remove_suffix(1);
  Value value{&format};
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value.bits, 16);
  if (end != digits.data() + digits.size() || digits.empty())
    refuse(original, "is not a hexadecimal bit pattern");
  if (error != std::errc() || value.bits > format.mask()) {
    refuse(original, fmt::format("has more bits than the {} of {}; name its format with --type",
                                 format.width(), format.name));
  }
  return value;
}

// Half a unit in the last digit of a decimal.
Real half_last_digit(std::string_view text) {
  const std::size_t exponent_at = std::min(text.find('e'), text.size());
  const std::size_t point = text.find('.');
  const long decimals = point == std::string::npos ? 0 : static_cast<long>(exponent_at - point - 1);
  const long exponent =
      exponent_at == text.size() ? 0 : std::atol(std::string(text.substr(exponent_at + 1, 9)).c_str());
  Real half(reading_precision);
  mpfr_set_str(half.get(), fmt::format("0.5e{}", exponent - decimals).c_str(), 10, MPFR_RNDN);
  return half;
}

}  // namespace

std::string with_plain_symbols(std::string_view text) {
  std::string plain(text);
  for (const auto& [fancy, usual] :
       {std::pair{"\u2212", "-"}, {"\u2013", "-"}, {"\u00d7", "*"}, {"\u00a0", " "}}) {
    plain = replaced(plain, fancy, usual);
  }
  return plain;
}

bool is_wide_bits(std::string_view text) {
  const std::string plain = tidied(text);
  return is_bits(plain) && std::min(plain.find_first_of("ul"), plain.size()) > 10;
}

bool PastedValue::admits(Value other) const {
  if (value.is_nan() || other.is_nan()) return value.is_nan() && other.is_nan();
  if (!is_ambiguous()) return is_printable && other == value;
  const Real x = decode(other);
  return mpfr_lessequal_p(decode(low).get(), x.get()) != 0 &&
         mpfr_lessequal_p(x.get(), decode(high).get()) != 0;
}

PastedValue parse_value(std::string_view text, const Format& format) {
  if (text.size() > longest_number) refuse(text, fmt::format("is longer than {} characters", longest_number));
  std::string plain = tidied(text);
  const bool negative = plain.starts_with('-');
  const bool has_sign = negative || plain.starts_with('+');
  if (has_sign) plain.erase(0, 1);
  const auto exactly = [](Value value) { return PastedValue{value, value, value}; };
  if (is_bits(plain)) {
    if (negative)
      refuse(text,
             "is a bit pattern, which takes no sign; set its top bit, or write a hex float such as -0x1p+0");
    return exactly(parse_bits(text, std::string_view(plain).substr(2), format));
  }
  if (plain == "nan" || plain == "nanf" || plain == "qnan" || plain == "snan" || plain.starts_with("nan(")) {
    if (!format.has_nan()) refuse(text, fmt::format("is not a value of {}", format.name));
    return exactly(quiet_nan(format, negative));
  }
  if (plain == "inf" || plain == "inff" || plain == "infinity") {
    if (!format.has_infinity()) refuse(text, fmt::format("is not a value of {}", format.name));
    return exactly(infinity(format, negative));
  }

  const bool is_hex = plain.starts_with("0x");
  const bool may_have_suffix = !is_hex || contains(plain, "p");
  // Julia writes a float's exponent after an f.
  if (const std::size_t f = plain.find('f');
      !is_hex && f != std::string::npos && f + 1 < plain.size() && !contains(plain, "e"))
    plain = plain.replace(f, 1, "e") + "f";
  const bool is_float = may_have_suffix && plain.ends_with('f');
  if (is_float || (may_have_suffix && plain.ends_with('l'))) plain.pop_back();
  Real x(reading_precision);
  const bool starts_well =
      !plain.empty() && (std::isdigit(static_cast<unsigned char>(plain[0])) != 0 || plain[0] == '.');
  if (!starts_well || contains(plain, "@") || plain.find('\0') != std::string::npos ||
      mpfr_set_str(x.get(), plain.c_str(), is_hex ? 16 : 10, MPFR_RNDN) != 0) {
    refuse(text, contains(plain, ",")
                     ? "is not a number; write the decimal mark as a point"
                     : "is not a number; write a decimal, a hex float such as 0x1.8p+1, bits such as "
                       "0x40400000, nan or inf");
  }
  if (negative) mpfr_neg(x.get(), x.get(), MPFR_RNDN);
  // The suffix says that the digits stand for a float, even where a wider format is to hold it.
  const Format& written = is_float && format.precision() > formats::f32.precision() ? formats::f32 : format;
  const auto in_format = [&](const Real& number, Rounding mode) {
    return round_to(format, decode(round_to(written, number, mode).value)).value;
  };
  PastedValue pasted = exactly(in_format(x, Rounding::nearest_even));

  const bool is_exact = mpfr_equal_p(decode(pasted.value).get(), x.get()) != 0;
  pasted.is_printable = is_exact;
  if (is_hex || is_exact || pasted.value.is_infinite() || pasted.value.is_nan() || format.is_integer())
    return pasted;

  const Real half = half_last_digit(plain);
  Real low(reading_precision);
  Real high(reading_precision);
  mpfr_sub(low.get(), x.get(), half.get(), MPFR_RNDN);
  mpfr_add(high.get(), x.get(), half.get(), MPFR_RNDN);
  const Value least = in_format(low, Rounding::upward);
  const Value greatest = in_format(high, Rounding::downward);
  pasted.is_printable = mpfr_lessequal_p(decode(least).get(), decode(greatest).get()) != 0;
  if (mpfr_less_p(decode(least).get(), decode(greatest).get()) != 0) {
    pasted.low = least;
    pasted.high = greatest;
  }
  return pasted;
}

std::optional<Strings> parse_array(std::string_view text, std::size_t most) {
  const std::string plain = with_plain_symbols(text);
  const std::size_t open = plain.find_first_of("[({");
  if (open == std::string::npos) return std::nullopt;
  const std::size_t first = plain.find_first_not_of("[({ ", open);
  const std::size_t close = plain.find_first_of("])}", open);
  if (close == std::string::npos) refuse(text, "has a bracket that is not closed");
  Strings elements = split_words(replaced(plain.substr(first, close - first), ",", " "));
  if (contains(elements, "...")) refuse(text, "leaves out some elements; print the whole array");
  const std::string_view maker = trim(std::string_view(plain).substr(0, open));
  const std::string_view after = trim(std::string_view(plain).substr(close + 1));
  if (after.find_first_of("[{") != std::string_view::npos) refuse(text, "has several rows; give one");
  std::string copies = after.starts_with('*') ? std::string(trim(after.substr(1))) : "1";
  if (maker.ends_with("ones") && elements.size() == 1) copies = std::exchange(elements[0], "1");
  if ((maker.ends_with("fill") || maker.ends_with("full")) && elements.size() == 2) {
    if (maker.ends_with("full")) std::swap(elements[0], elements[1]);
    copies = elements[1];
    elements.pop_back();
  }
  if (elements.empty() || elements.size() > most)
    refuse(text, fmt::format("must have from 1 to {} elements", with_commas(most)));
  Strings all;
  for (auto left = WholeRange{"the count of an array's copies", 1, most / elements.size()}.parse(copies);
       left != 0; --left)
    append(all, elements);
  return all;
}

}  // namespace lastbit
