#include "sparse/reference/bound.h"

#include <limits>

namespace lastbit::sparse {
namespace {

// Covers the rounding of the bound's own arithmetic, which has 64 bits and at most 2^29 terms.
constexpr long double margin = 1 + 0x1p-30L;
// Approximate division and square root may be wrong by two ulps, which is four units of roundoff.
constexpr long double approximate_roundings = 4;

template <class Real>
void set_limits(Limits& limits) {
  using Numbers = std::numeric_limits<Real>;
  limits.unit = Numbers::epsilon() / 2;
  limits.least = Numbers::denorm_min();
  limits.least_normal = Numbers::min();
  limits.largest = Numbers::max();
}

Expected within(long double exact, long double radius, long double flush_radius, long double largest) {
  const long double own_error = std::abs(exact) * 0x1p-61L;
  if (std::abs(exact) + radius > largest) return unbounded;
  return {exact, static_cast<double>((radius + own_error) * margin),
          static_cast<double>((flush_radius + own_error) * margin)};
}

}  // namespace

Limits::Limits(const Format& format) {
  format == formats::f32 ? set_limits<float>(*this) : set_limits<double>(*this);
}

long double Limits::gamma(long double roundings) const {
  const long double product = roundings * unit;
  return product < 0.01L ? product / (1 - product) : std::expm1(product);
}

void RoundingBound::add(double a, double b) {
  if (!std::isfinite(a) || !std::isfinite(b)) {
    magnitude_ = INFINITY;
  } else if (a != 0 && b != 0) {
    exact_.add(a, b);
    const long double size = std::abs(static_cast<long double>(a) * b);
    magnitude_ += size;
    if (std::abs(a) < limits_.least_normal || std::abs(b) < limits_.least_normal) subnormal_part_ += size;
    ++terms_;
  }
}

Expected RoundingBound::sum(int depth) {
  const long double gamma = limits_.gamma(depth > 0 && depth < terms_ ? depth : terms_);
  if (std::isinf(magnitude_) || magnitude_ * (1 + gamma) > limits_.largest) return unbounded;
  // A product can underflow. A sum cannot, unless it is flushed.
  const long double radius = (gamma * magnitude_) + ((1 + gamma) * terms_ * limits_.least);
  const long double flushed = (1 + gamma) * (subnormal_part_ + (2 * limits_.least_normal * terms_));
  return within(exact_.take(), radius, radius + flushed, limits_.largest);
}

// A library may divide each term rather than their sum, so the division's error is taken on their magnitudes.
Expected RoundingBound::quotient(double divisor) {
  const Expected top = sum();
  const long double size = std::abs(static_cast<long double>(divisor));
  if (std::isinf(top.radius) || size == 0 || !std::isfinite(divisor)) return unbounded;
  const long double gamma = limits_.gamma(approximate_roundings);
  const auto radius = [&](long double of_top, long double underflow) {
    return ((((1 + gamma) * of_top) + (gamma * magnitude_)) / size) + ((terms_ + 2) * underflow);
  };
  const bool loses_divisor = size < limits_.least_normal || 1 / size < limits_.least_normal;
  return within(top.exact / divisor, radius(top.radius, limits_.least),
                loses_divisor ? INFINITY : radius(top.flush_radius, limits_.least_normal), limits_.largest);
}

Expected RoundingBound::root() {
  const Expected square = sum();
  if (square.exact <= square.radius) return unbounded;
  const long double exact = std::sqrt(square.exact);
  const long double gamma = limits_.gamma(approximate_roundings);
  // The root is concave, so it moves furthest downwards.
  const auto radius = [&](long double of_square) -> long double {
    if (of_square >= square.exact) return INFINITY;
    return ((1 + gamma) * of_square / (exact + std::sqrt(square.exact - of_square))) + (gamma * exact);
  };
  return within(exact, radius(square.radius), radius(square.flush_radius), limits_.largest);
}

}  // namespace lastbit::sparse
