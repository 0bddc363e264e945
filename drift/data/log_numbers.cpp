#include "drift/data/log_numbers.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "drift/data/characters.h"
#include "semantics/reference.h"

namespace lastbit::drift {
namespace {

bool could_be_f32(const Number& number) {
  return !std::isfinite(number.value) ||
         std::abs(number.value - static_cast<float>(number.value)) <= 0.501 * number.last_unit();
}

// Python prints an f32 as the double that it equals. Its text may be half a double's step from that.
bool is_f32(const Number& number) { return number.value == static_cast<float>(number.value); }

Value value_in(const Format& format, double value) {
  const Value wide{&formats::f64, std::bit_cast<std::uint64_t>(value)};
  if (format == formats::f64) return wide;
  if (format == formats::f32) return {&format, std::bit_cast<std::uint32_t>(static_cast<float>(value))};
  return round_to(format, decode(wide)).value;
}

// Anything near zero prints as 0.000 or -0.000.
bool may_be_rounded_to_zero(const Number& number) {
  return number.last_place < -1 && std::ranges::none_of(number.text, is_letter);
}

// What the printed digits change in how two encodings differ.
DifferenceKind as_printed(DifferenceKind kind, const Number& x, const Number& y) {
  const double gap = std::abs(x.value - y.value);
  if (kind == DifferenceKind::same && std::isnan(x.value)) return DifferenceKind::nan_payload;
  if (kind == DifferenceKind::same)
    return gap < 0x1p-8 * std::abs(x.value) ? DifferenceKind::last_digit : DifferenceKind::gross;
  if (kind == DifferenceKind::zero_sign && (may_be_rounded_to_zero(x) || may_be_rounded_to_zero(y)))
    return DifferenceKind::last_digit;
  // Rounding to a few digits turns the least change into one unit of the last.
  const bool in_last_digit =
      std::min(x.digits, y.digits) >= 3 && gap <= 1.001 * std::min(x.last_unit(), y.last_unit());
  return kind == DifferenceKind::gross && in_last_digit ? DifferenceKind::last_digit : kind;
}

bool is_f32_noise(const Number& x, const Number& y) {
  const double step = std::ldexp(std::abs(x.value), -formats::f32.fraction_bits);
  return std::abs(x.value - y.value) <= step * static_cast<double>(noise_limit(formats::f32));
}

}  // namespace

const Format& NumberDifferences::format_of(const Number& before, const Number& after) const {
  if (given_ != nullptr) return *given_;
  const auto fits = [](const Number& number) { return is_f32(number) || could_be_f32(number); };
  const bool are_apart =
      value_in(formats::f32, before.value).bits != value_in(formats::f32, after.value).bits;
  return fits(before) && fits(after) && are_apart ? formats::f32 : formats::f64;
}

void NumberDifferences::note_gap(const Format& format, std::uint64_t steps) {
  const auto share = [](const Format& own, std::uint64_t count) {
    return std::ldexp(static_cast<double>(count), -own.fraction_bits);
  };
  if (widest_ != nullptr && share(format, steps) <= share(*widest_, tally_.max_steps.value_or(0))) return;
  widest_ = &format;
  tally_.max_steps = steps;
}

void NumberDifferences::add(const Number& before, const Number& after, std::uint64_t line,
                            std::size_t place) {
  const Format& format = format_of(before, after);
  const Value old = value_in(format, before.value);
  const Value now = value_in(format, after.value);
  const bool has_code = before.kind == Number::Kind::code || after.kind == Number::Kind::code;
  const bool is_zero = before.value == 0 && after.value == 0;
  const bool are_floats = !has_code && (given_ != nullptr || before.is_real() || after.is_real() || is_zero);
  DifferenceKind kind = DifferenceKind::other;
  if (are_floats) {
    note_gap(format, sort_floats(format, reinterpret_cast<const char*>(&old.bits),
                                 reinterpret_cast<const char*>(&now.bits), 1, &kind));
    kind = as_printed(kind, before, after);
    has_f32_noise_ = has_f32_noise_ || (format == formats::f32 && kind != DifferenceKind::gross);
  }
  const bool may_sum_f32 =
      kind == DifferenceKind::gross && format == formats::f64 && is_f32_noise(before, after);
  DifferenceCounts::Group& group = may_sum_f32 ? f32_noise_in_f64_ : tally_[kind];
  if (group.count++ > 0) return;
  const bool has_bits = are_floats && old.bits != now.bits;
  group.first = line;
  group.witness = {.got = has_bits ? bits_text(now) : std::string(after.text.substr(0, 80)),
                   .expected = has_bits ? bits_text(old) : std::string(before.text.substr(0, 80)),
                   .text = fmt::format("number {} on line {} is {} instead of {}", place, line,
                                       after.text.substr(0, 60), before.text.substr(0, 60))};
}

// An f64 sum of f32 values, such as a checksum, is as uncertain as they are.
DifferenceCounts NumberDifferences::tally() const {
  DifferenceCounts whole = tally_;
  DifferenceCounts::Group& group = whole[has_f32_noise_ ? DifferenceKind::small : DifferenceKind::gross];
  const std::uint64_t count = group.count + f32_noise_in_f64_.count;
  if (f32_noise_in_f64_.count > 0 && (group.count == 0 || f32_noise_in_f64_.first < group.first))
    group = f32_noise_in_f64_;
  group.count = count;
  return whole;
}

}  // namespace lastbit::drift
