#include "drift/data/magnitudes.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "support/vectors.h"

namespace lastbit::drift {
namespace {

constexpr std::size_t sum_lanes = 8;
constexpr std::size_t values_at_once = 1024;
constexpr std::uint64_t fewest_narrowed = 4;

LASTBIT_VECTORISED void widen(const char* __restrict words, std::size_t count, double* __restrict values) {
  for (std::size_t i = 0; i < count; ++i) {
    float value = 0;
    std::memcpy(&value, words + (4 * i), 4);
    values[i] = value;
  }
}

struct Squares {
  double of_values = 0;
  double of_errors = 0;
  double largest_error = 0;
};

// The count is a multiple of the lanes.
LASTBIT_VECTORISED Squares squares_of(const double* __restrict a, const double* __restrict b,
                                      std::size_t count) {
  std::array<double, sum_lanes> values{};
  std::array<double, sum_lanes> errors{};
  std::array<double, sum_lanes> largest{};
  for (std::size_t i = 0; i < count; i += sum_lanes) {
    for (std::size_t k = 0; k < sum_lanes; ++k) {
      const double error = std::abs(b[i + k] - a[i + k]);
      values[k] += a[i + k] * a[i + k];
      errors[k] += error * error;
      largest[k] = error > largest[k] ? error : largest[k];
    }
  }
  Squares all;
  for (std::size_t k = 0; k < sum_lanes; ++k)
    all = {all.of_values + values[k], all.of_errors + errors[k], std::max(all.largest_error, largest[k])};
  return all;
}

}  // namespace

double double_of(Value value) {
  if (value.is_nan()) return NAN;
  const Format& format = *value.format;
  const auto exponent = static_cast<int>(value.magnitude() >> format.fraction_bits);
  const std::uint64_t hidden = std::uint64_t{1} << format.fraction_bits;
  const bool is_normal = exponent > 0 || !format.has_zero();
  const double size =
      value.is_infinite()
          ? INFINITY
          : std::ldexp(static_cast<double>((value.magnitude() % hidden) + (is_normal ? hidden : 0)),
                       (is_normal ? exponent : 1) - format.bias - format.fraction_bits);
  return value.is_negative() ? -size : size;
}

Magnitudes::Magnitudes(const Format& format) : format_(format), a_(values_at_once), b_(values_at_once) {
  for (std::uint64_t bits = 0; format.width() <= 16 && bits <= format.mask(); ++bits)
    table_.push_back(double_of({&format, bits}));
  for (const Format* narrow :
       {&formats::f32, &formats::f16, &formats::tf32, &formats::bf16, &formats::e4m3fn, &formats::e5m2}) {
    for (const Way way : {Way::to_even, Way::ties_away, Way::cut}) {
      if (narrow->fraction_bits < format.fraction_bits)
        append(narrowings_, std::vector<Narrowing>{{narrow, way, true}, {narrow, way, false}});
    }
  }
}

void Magnitudes::decode(const char* words, std::size_t count, std::vector<double>& values) const {
  std::fill(values.begin() + static_cast<std::ptrdiff_t>(count), values.end(), 0);
  if (format_ == formats::f64) return void(std::memcpy(values.data(), words, 8 * count));
  if (table_.empty()) return widen(words, count, values.data());
  const auto* bytes = reinterpret_cast<const unsigned char*>(words);
  for (std::size_t i = 0; i < count; ++i)
    values[i] =
        table_[format_.bytes() == 1 ? bytes[i] & format_.mask() : bytes[2 * i] + (256U * bytes[(2 * i) + 1])];
}

// A number that is too large may become the largest, an infinity or a NaN.
bool Magnitudes::fits(Narrowing& narrowing, double wide, double narrow) {
  const Format& format = *narrowing.format;
  if (std::isnan(wide)) return std::isnan(narrow);
  const int exponent = static_cast<int>(std::bit_cast<std::uint64_t>(wide) >> 52U & 0x7ffU) - 1023;
  const auto step = std::bit_cast<double>(
      static_cast<std::uint64_t>(std::max(exponent, format.emin()) - format.fraction_bits + 1023) << 52U);
  const double steps = wide / step;
  double kept = narrowing.way == Way::cut ? std::trunc(steps) : std::rint(steps);
  if (narrowing.way == Way::ties_away) kept = std::round(steps);
  if (exponent >= format.bias - 1) {
    const double most = double_of(largest(format, wide < 0));
    if (std::abs(kept * step) > std::abs(most)) return narrow == most || !std::isfinite(narrow);
  }
  narrowing.uses_last_bit = narrowing.uses_last_bit || static_cast<std::int64_t>(kept) % 2 != 0;
  narrowing.loses_much = narrowing.loses_much || std::abs(steps - kept) > 0.125;
  return kept * step == narrow;
}

void Magnitudes::add_carefully(std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    if (std::isnan(a_[i]) != std::isnan(b_[i])) ++lone_nans_.at(std::isnan(a_[i]) ? 0 : 1);
    if (std::isnan(a_[i]) || std::isnan(b_[i])) continue;
    differs_without_nan_ =
        differs_without_nan_ || std::bit_cast<std::uint64_t>(a_[i]) != std::bit_cast<std::uint64_t>(b_[i]);
    if (std::isinf(a_[i]) || std::isinf(b_[i])) continue;
    const long double error = static_cast<long double>(b_[i]) - a_[i];
    squares_ += static_cast<long double>(a_[i]) * a_[i];
    squared_errors_ += error * error;
    largest_error_ = std::max(largest_error_, static_cast<double>(std::abs(error)));
    ++finite_pairs_;
  }
}

void Magnitudes::add(const char* a, const char* b, std::size_t count) {
  for (std::size_t done = 0; done < count; done += values_at_once) {
    const std::size_t part = std::min(values_at_once, count - done);
    decode(a + (done * format_.bytes()), part, a_);
    decode(b + (done * format_.bytes()), part, b_);
    const Squares own = squares_of(a_.data(), b_.data(), values_at_once);
    // Squares of f64 can overflow or vanish.
    if (std::isfinite(own.of_values + own.of_errors) && own.of_values > 1e-200 &&
        (own.of_errors > 1e-200 || own.largest_error == 0)) {
      squares_ += own.of_values;
      squared_errors_ += own.of_errors;
      largest_error_ = std::max(largest_error_, own.largest_error);
      finite_pairs_ += part;
      differs_without_nan_ =
          differs_without_nan_ || std::memcmp(a_.data(), b_.data(), part * sizeof(double)) != 0;
    } else {
      add_carefully(part);
    }
    for (Narrowing& narrowing : narrowings_) {
      for (std::size_t i = 0; i < part && narrowing.format != nullptr; ++i) {
        if (!fits(narrowing, narrowing.is_second ? a_[i] : b_[i], narrowing.is_second ? b_[i] : a_[i]))
          narrowing.format = nullptr;
      }
    }
    std::erase_if(narrowings_, [](const Narrowing& narrowing) { return narrowing.format == nullptr; });
  }
}

std::optional<Cause> Magnitudes::narrowing_cause(std::uint64_t differing) const {
  const auto is_shown = [](const Narrowing& own) { return own.uses_last_bit && own.loses_much; };
  const auto first = std::ranges::find_if(narrowings_, is_shown);
  if (first == narrowings_.end() || differing < fewest_narrowed) return std::nullopt;
  Strings names;
  for (const Narrowing& own : narrowings_) {
    if (is_shown(own)) append_once(names, std::string(own.format->name));
  }
  constexpr std::array ways{"rounded to {}", "rounded to {}, with ties away from zero",
                            "cut to {}, towards zero"};
  return Cause{
      .kind = CauseKind::reduced_precision,
      .detail = fmt::format(
          "every element of the {} is that of the {}, {}", first->is_second ? "second" : "first",
          first->is_second ? "first" : "second",
          fmt::format(fmt::runtime(ways.at(static_cast<unsigned>(first->way))), join(names, " or ")))};
}

void Magnitudes::describe(Result& result) const {
  auto& details = result.edit<DriftDetails>();
  if (largest_error_ > 0 && std::isfinite(largest_error_)) details.max_abs_error = largest_error_;
  const auto relative = static_cast<double>(std::sqrt(squared_errors_ / squares_));
  if (largest_error_ > 0 && std::isfinite(relative)) details.relative_error = relative;
  const std::uint64_t differing = result.mismatches.value_or(0);
  std::optional<Cause> cause = differs_without_nan_ ? narrowing_cause(differing) : std::nullopt;
  // Where most of one side is NaN, something has gone wrong, and no rule for NaNs is at work.
  if (const std::uint64_t lone = lone_nans_[0] + lone_nans_[1];
      !differs_without_nan_ && lone > 0 && lone <= finite_pairs_) {
    cause = {
        .kind = CauseKind::nan_handling,
        .detail = fmt::format(
            "they differ only where one has a NaN: the first alone in {}, and the second alone in {}. Two "
            "functions do that if one "
            "passes a NaN on and the other drops it, as maximum and fmax do, or if one makes a NaN there",
            plural(lone_nans_[0], "place"), with_commas(lone_nans_[1]))};
  }
  if (!cause) return;
  cause->proof = proof::Prediction{differing, differing, 0};
  cause->count = differing;
  cause->witness = result.witnesses.front();
  result.behaviour =
      cause->kind == CauseKind::nan_handling ? "only NaNs differ" : "one is the other, narrowed";
  result.causes = {*cause};
}

}  // namespace lastbit::drift
