#include "semantics/domain.h"

#include <fmt/core.h>

#include <algorithm>

#include "semantics/pasted_value.h"
#include "semantics/reference.h"
#include "support/errors.h"

namespace lastbit {
namespace {

// The digits of an f32 or an f64 mean what they would in a program. Another format is coarse, so its end is
// the nearest number inside the range.
Real end_of_range(std::string_view written, const Format& format, bool is_high) {
  const std::string text(trim(written).empty() ? (is_high ? "inf" : "-inf") : trim(written));
  const bool is_bits = text.starts_with("0x") && text.find_first_of(".pP") == std::string::npos;
  const bool is_whole = format.is_integer() && text.find_first_not_of("+-0123456789") == std::string::npos;
  Value value =
      parse_value(text, is_bits || is_whole || format == formats::f32 ? format : formats::f64).value;
  if (value.is_nan())
    throw InputError("--range takes numbers, and '{}' is a NaN; no range holds the NaNs", text);
  if (value.is_infinite() && !is_bits && text.find_first_of("iI") == std::string::npos)
    value = largest(*value.format, value.is_negative());
  return decode(value);
}

ValueRange parse_range(const std::string& text, const Format& format) {
  const Strings ends = split(text, ':');
  if (ends.size() != 2) throw InputError("--range takes LOW:HIGH, such as -126:127, not '{}'", text);
  const Real low = end_of_range(ends[0], format, false);
  const Real high = end_of_range(ends[1], format, true);
  const auto inward = [&](const Real& end, Rounding mode) {
    if (!format.is_signed && mpfr_sgn(end.get()) <= 0) return zero(format);
    const bool stays_infinite = mpfr_inf_p(end.get()) != 0 && format.has_infinity();
    const Value value =
        round_to(format, end, mode, stays_infinite ? Overflow::ieee : Overflow::saturate).value;
    return value.is_zero() ? zero(format) : value;
  };
  const ValueRange range{inward(low, Rounding::upward), inward(high, Rounding::downward)};
  if (mpfr_greater_p(low.get(), high.get()) != 0)
    throw InputError("--range {} has its ends the wrong way round", text);
  if (mpfr_less_p(decode(range.low).get(), low.get()) != 0 ||
      mpfr_greater_p(decode(range.low).get(), high.get()) != 0)
    throw InputError("--range {} holds no value of {}", text, format.name);
  return range;
}

std::string end_text(Value value) {
  if (value.format->is_integer() || value.is_infinite()) return number_text(value);
  const double number = mpfr_get_d(decode(value).get(), MPFR_RNDN);
  return *value.format == formats::f32 ? fmt::format("{}", static_cast<float>(number))
                                       : fmt::format("{}", number);
}

}  // namespace

std::vector<Span> ValueRange::spans() const {
  const Format& format = *low.format;
  std::vector<Span> all;
  if (!high.is_negative()) all.push_back({low.is_negative() ? 0 : low.bits, high.bits});
  if (format.is_integer()) {
    if (low.is_negative()) all.push_back({low.bits, high.is_negative() ? high.bits : format.mask()});
  } else if (low.is_negative() || (low.is_zero() && format.has_minus_zero())) {
    all.push_back({high.is_negative() ? high.bits : format.sign_bit() + (format.has_minus_zero() ? 0 : 1),
                   low.bits | format.sign_bit()});
  }
  return all;
}

bool ValueRange::holds(std::uint64_t bits) const {
  return std::ranges::any_of(spans(), [&](Span span) { return span.first <= bits && bits <= span.last; });
}

std::uint64_t ValueRange::size() const {
  std::uint64_t count = 0;
  for (const Span span : spans()) count += ((span.last - span.first) >> low.format->padding) + 1;
  return count == 0 ? UINT64_MAX : count;
}

std::uint64_t ValueRange::operator[](std::uint64_t index) const {
  const std::vector<Span> all = spans();
  const std::uint64_t offset = index << low.format->padding;
  const std::uint64_t width = all.front().last - all.front().first;
  return offset <= width ? all.front().first + offset
                         : all.back().first + (offset - width - (std::uint64_t{1} << low.format->padding));
}

std::uint64_t ValueRange::drawn(std::uint64_t random) const {
  if (random % 2 == 0 || low.is_infinite() || high.is_infinite()) return (*this)[(random / 2) % size()];
  const long double least = mpfr_get_ld(decode(low).get(), MPFR_RNDN);
  const long double most = mpfr_get_ld(decode(high).get(), MPFR_RNDN);
  Real value;
  mpfr_set_ld(value.get(),
              std::clamp(least + ((most - least) * static_cast<long double>(random) * 0x1p-64L), least, most),
              MPFR_RNDN);
  return round_to(*low.format, value).value.bits;
}

Domain parse_domain(const Strings& ranges, const Specification& specification) {
  const auto operands = static_cast<std::size_t>(operand_count(specification));
  if (ranges.size() > 1 && ranges.size() != operands)
    throw InputError("--range was given {} times, for {}; give it once, or once for each operand",
                     ranges.size(), plural(operands, "operand"));
  Domain domain;
  for (std::size_t i = 0; i < operands && !ranges.empty(); ++i)
    domain.push_back(parse_range(ranges[i % ranges.size()], input_format(specification)));
  return domain;
}

std::string range_text(const ValueRange& range) { return end_text(range.low) + ":" + end_text(range.high); }

std::uint64_t size_of(const Domain& domain, const Specification& specification) {
  const int bits = input_format(specification).significant_bits() * operand_count(specification);
  if (domain.empty()) return bits < 64 ? std::uint64_t{1} << bits : UINT64_MAX;
  std::uint64_t count = 1;
  for (const ValueRange& range : domain) {
    if (__builtin_mul_overflow(count, range.size(), &count)) return UINT64_MAX;
  }
  return count;
}

}  // namespace lastbit
