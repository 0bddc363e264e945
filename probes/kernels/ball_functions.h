// Math functions of balls. Near zero, and where a function levels off, they keep its leading term exact.
#pragma once

#include "probes/kernels/balls.h"

namespace lastbit::kernels::balls {

// 16 ulps or more, where the libraries that are called document at most 5.
constexpr double library_error = 0x1p-48;
constexpr double series_reach = 0x1p-5;

// For a strictly monotone function that overflows only at a pole.
template <class Function>
LASTBIT_INLINE Ball monotone(const Ball& x, Function function) {
  if (is_unknown(x) || is_nan(x)) return x;
  const double first = function(lower_end(x));
  const double last = x.sides == 0 ? first : function(upper_end(x));
  if (first != first || last != last)
    return first != first && last != last && signs(x) != anywhere ? exact(first) : unknown();
  if (x.sides == 0 && (first == 0 || fabs(first) == infinite())) return exact(first);
  const double low = lesser(fabs(first), fabs(last));
  const double high = greater(fabs(first), fabs(last));
  const Sides sides = side_of(first) | side_of(last);
  if (sides == 0) return unknown();
  if (low < least_head || high > largest_head || high > 1024 * low)
    return of_size(sides, high > largest_head ? low / 2 : 0, high * 2);
  return settled((first + last) / 2, 0, (fabs(first - last) / 2) + (high * library_error), anywhere);
}

// For a positive one that is below `least_head` from `limit` on.
template <class Function>
LASTBIT_INLINE Ball decaying(const Ball& x, double limit, Function function) {
  if (!(lower_end(x) > limit)) return monotone(x, function);
  return is_infinity(x) ? exact(0) : settled(0, 0, least_head, above);
}

LASTBIT_INLINE double horner(double /*x*/, double last) { return last; }
template <class... More>
LASTBIT_INLINE double horner(double x, double first, More... more) {
  return first + (x * horner(x, more...));
}

// x + x^Power * (first + more[0] * x^(Power - 1) + ...), within `series_reach`. No term after x has a slope
// above |x|^(Power - 1), and those left out are below 2^-49 of the first.
template <int Power, class... More>
LASTBIT_INLINE Ball series(const Ball& x, double first, More... more) {
  const double middle = x.head + x.tail;
  const double step = Power == 2 ? middle : middle * middle;
  const double rest = middle * step * horner(step, first, more...);
  const double top = Power == 2 ? most(x) : most(x) * most(x);
  const Sides sign = bounded_signs(x);
  const Sides sides = times(side_of(first), Power == 2 ? times(sign, sign) : sign);
  return settled(x.head, x.tail + rest,
                 x.radius + (2 * top * (x.radius + (fabs(middle) * rounding))) +
                     (fabs(rest) * library_error) + (fabs(x.tail) * rounding),
                 x.sides | choose<Sides>(x.head == 0, 0, sides));
}

LASTBIT_INLINE bool is_small(const Ball& x) { return most(x) < series_reach; }
// `whole` less a number from 0 to a half of it.
LASTBIT_INLINE Ball short_of(double whole, const Ball& x) { return sum(exact(whole), negative(x)); }

LASTBIT_INLINE Ball of_neg(const Ball& x) { return negative(x); }
LASTBIT_INLINE Ball of_abs(const Ball& x) {
  if (x.sides == 0) return exact(fabs(x.head));
  if (signs(x) == anywhere) return is_unknown(x) ? x : settled(0, 0, most(x), anywhere);
  return signs(x) == above ? x : negative(x);
}

LASTBIT_INLINE Ball small_expm1(const Ball& x) {
  return series<2>(x, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040, 1.0 / 40320,
                   1.0 / 362880);
}
LASTBIT_INLINE Ball of_exp(const Ball& x) {
  if (is_small(x)) return sum(exact(1), small_expm1(x));
  if (lower_end(x) > 437 && !is_infinity(x)) return of_size(above, largest_head, infinite());
  return decaying(negative(x), 437, LASTBIT_CALL(::exp(-t)));
}
LASTBIT_INLINE Ball of_expm1(const Ball& x) {
  return is_small(x) ? small_expm1(x) : sum(of_exp(x), exact(-1));
}

LASTBIT_INLINE Ball small_log1p(const Ball& x) {
  return series<2>(x, -1.0 / 2, 1.0 / 3, -1.0 / 4, 1.0 / 5, -1.0 / 6, 1.0 / 7, -1.0 / 8, 1.0 / 9, -1.0 / 10,
                   1.0 / 11);
}
LASTBIT_INLINE Ball of_log1p(const Ball& x) {
  return is_small(x) ? small_log1p(x) : monotone(x, LASTBIT_CALL(::log1p(t)));
}
LASTBIT_INLINE Ball of_log(const Ball& x) {
  return fabs(x.head + x.tail - 1) < series_reach / 2 ? of_log1p(sum(x, exact(-1)))
                                                      : monotone(x, LASTBIT_CALL(::log(t)));
}

LASTBIT_INLINE Ball of_sqrt(const Ball& x) {
  const double middle = x.head + x.tail;
  const bool is_ordinary = middle > least_head && middle < infinite() && x.radius < middle * 0x1p-10;
  if (!is_ordinary) return monotone(x, LASTBIT_CALL(::sqrt(t)));
  // The rest is what the square falls short by, over the sum of this root and the true one.
  const double head = ::sqrt(middle);
  const double lost = fma(-head, head, x.head);
  const double inverse = 0.5 / head;
  const double tail = (lost + x.tail) * inverse;
  const double radius = (x.radius + (rounding * (fabs(lost) + fabs(x.tail)))) * inverse;
  return settled(head, tail, (1.01 * radius) + (4 * fabs(tail) * (fabs(tail) + radius) * inverse),
                 side_of(lost) | x.sides);
}
LASTBIT_INLINE Ball of_cbrt(const Ball& x) { return monotone(x, LASTBIT_CALL(::cbrt(t))); }

// The sine of x, or of a quarter turn more. The tail of a large angle may itself be many turns.
template <bool IsCosine>
LASTBIT_INLINE Ball on_circle(const Ball& x) {
  if (is_nan(x) || is_infinity(x))
    return exact(x.head - x.head);  // NOLINT(misc-redundant-expression): a NaN.
  if (!(x.radius < 1)) return unknown();
  const double angle = x.head + x.tail;
  const double more = error_of_sum(x.head, x.tail, angle);
  double first = IsCosine ? ::cos(angle) : ::sin(angle);
  double second = 0;
  if (more != 0) {
    first *= ::cos(more);
    second = (IsCosine ? -::sin(angle) : ::cos(angle)) * ::sin(more);
  }
  return settled(first + second, 0, x.radius + (library_error * (fabs(first) + fabs(second))), anywhere);
}
LASTBIT_INLINE Ball of_sin(const Ball& x) {
  return is_small(x) ? series<3>(x, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880) : on_circle<false>(x);
}
LASTBIT_INLINE Ball of_cos(const Ball& x) {
  if (!is_small(x)) return on_circle<true>(x);
  const Ball sine = of_sin(product(x, exact(0.5)));
  return short_of(1, product(sine, product(sine, exact(2))));
}

LASTBIT_INLINE Ball of_asin(const Ball& x) {
  return is_small(x) ? series<3>(x, 1.0 / 6, 3.0 / 40, 5.0 / 112, 35.0 / 1152, 63.0 / 2816)
                     : monotone(x, LASTBIT_CALL(::asin(t)));
}
LASTBIT_INLINE Ball of_acos(const Ball& x) { return monotone(x, LASTBIT_CALL(::acos(t))); }
LASTBIT_INLINE Ball of_atan(const Ball& x) {
  return is_small(x) ? series<3>(x, -1.0 / 3, 1.0 / 5, -1.0 / 7, 1.0 / 9, -1.0 / 11)
                     : monotone(x, LASTBIT_CALL(::atan(t)));
}
LASTBIT_INLINE Ball of_asinh(const Ball& x) {
  return is_small(x) ? series<3>(x, -1.0 / 6, 3.0 / 40, -5.0 / 112, 35.0 / 1152, -63.0 / 2816)
                     : monotone(x, LASTBIT_CALL(::asinh(t)));
}
LASTBIT_INLINE Ball of_acosh(const Ball& x) { return monotone(x, LASTBIT_CALL(::acosh(t))); }
LASTBIT_INLINE Ball of_atanh(const Ball& x) {
  return is_small(x) ? series<3>(x, 1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9, 1.0 / 11)
                     : monotone(x, LASTBIT_CALL(::atanh(t)));
}
LASTBIT_INLINE Ball of_sinh(const Ball& x) {
  if (is_small(x)) return series<3>(x, 1.0 / 6, 1.0 / 120, 1.0 / 5040, 1.0 / 362880);
  return least(x) > 438 && !is_infinity(x) ? of_size(signs(x), largest_head, infinite())
                                           : monotone(x, LASTBIT_CALL(::sinh(t)));
}

// For an odd function that levels off at 1. `gap` gives what it falls short by, for a positive number.
template <class Gap>
LASTBIT_INLINE Ball levelling(const Ball& x, double limit, Gap gap) {
  if (is_unknown(x) || is_nan(x)) return x;
  const bool is_negative = x.head + x.tail < 0;
  const Ball size = short_of(1, decaying(is_negative ? negative(x) : x, limit, gap));
  return is_negative ? negative(size) : size;
}
LASTBIT_INLINE Ball of_tanh(const Ball& x) {
  if (is_small(x)) return series<3>(x, -1.0 / 3, 2.0 / 15, -17.0 / 315, 62.0 / 2835, -1382.0 / 155925);
  return levelling(x, 219, LASTBIT_CALL(2 / (::exp(2 * t) + 1)));
}
LASTBIT_INLINE Ball of_erf(const Ball& x) {
  // NOLINTNEXTLINE(modernize-use-std-numbers): 2/sqrt(pi).
  constexpr Ball slope{1.1283791670955126, 0, rounding, anywhere};
  if (is_small(x)) return product(series<3>(x, -1.0 / 3, 1.0 / 10, -1.0 / 42, 1.0 / 216), slope);
  return levelling(x, 21, LASTBIT_CALL(::erfc(t)));
}
LASTBIT_INLINE Ball of_erfc(const Ball& x) {
  return x.head + x.tail > series_reach ? decaying(x, 21, LASTBIT_CALL(::erfc(t))) : short_of(1, of_erf(x));
}

// For a function that rises in steps, at numbers of at most 32 bits.
template <class Function>
LASTBIT_INLINE Ball stepwise(const Ball& x, Function function) {
  if (x.sides == 0) return exact(function(x.head));
  double low = lower_end(x);
  double high = upper_end(x);
  const double nudge = bits_of(x.head) << 44U == 0 ? greater(fabs(x.head) * 0x1p-52, least_radius) : 0;
  if (x.sides == above) low = greater(low, x.head + nudge);
  if (x.sides == beneath) high = lesser(high, x.head - nudge);
  return !is_unknown(x) && bits_of(function(low)) == bits_of(function(high)) ? exact(function(low))
                                                                             : unknown();
}
template <class Function>
LASTBIT_INLINE Ball whole(const Ball& x, Function function) {
  if (x.sides == 0 || !(most(x) > 0x1p40)) return stepwise(x, function);
  return is_unbounded(x) ? unknown() : settled(x.head, x.tail, x.radius + 1, anywhere);
}
LASTBIT_INLINE Ball of_floor(const Ball& x) { return whole(x, LASTBIT_CALL(::floor(t))); }
LASTBIT_INLINE Ball of_ceil(const Ball& x) { return whole(x, LASTBIT_CALL(::ceil(t))); }
LASTBIT_INLINE Ball of_trunc(const Ball& x) { return whole(x, LASTBIT_CALL(::trunc(t))); }
LASTBIT_INLINE Ball of_round(const Ball& x) { return whole(x, LASTBIT_CALL(::round(t))); }
LASTBIT_INLINE Ball of_rint(const Ball& x) { return whole(x, LASTBIT_CALL(::rint(t))); }

// To a format of IEEE 754 that is narrower than f64. Its fraction bits and its bias are the head and the
// tail.
LASTBIT_INLINE Ball of_narrowing(const Ball& x, const Ball& format) {
  const auto bias = static_cast<U64>(format.tail);
  return stepwise(x, [&](double t) {
    const U64 field = lesser(greater(bits_of(t) << 1U >> 53U, 1024 - bias), 1024 + bias);
    const double shift = from_bits((field + 52 - static_cast<U64>(format.head)) << 52U);
    const double size = (fabs(t) + shift) - shift;
    return with_sign_of(size >= from_bits((1024 + bias) << 52U) ? infinite() : size, t);
  });
}

LASTBIT_INLINE Ball of_pow(const Ball& a, const Ball& b) {
  if (is_unknown(a) || is_unknown(b)) return unknown();
  if (is_zero(b) || (a.sides == 0 && a.head == 1)) return exact(1);
  if (is_nan(a) || is_nan(b)) return exact(a.head + b.head);
  if (is_special(a) || is_special(b))
    return a.sides == 0 && b.sides == 0 ? exact(::pow(a.head, b.head)) : unknown();
  const bool is_negative = signs(a) != above;
  if (is_negative) {
    if (signs(a) == anywhere) return unknown();
    if (::floor(upper_end(b)) < lower_end(b)) return exact(estimates::undefined().value);
    if (b.sides != 0) return unknown();
  }
  const Ball size = of_exp(product(b, of_log(of_abs(a))));
  return is_negative && ::floor(b.head / 2) != b.head / 2 ? negative(size) : size;
}

LASTBIT_INLINE Ball of_copysign(const Ball& a, const Ball& b) {
  // The sign of a NaN is whatever its maker gave it.
  if (is_nan(a)) return a;
  if (is_unknown(b) || is_nan(b) || (b.sides != 0 && signs(b) == anywhere)) return unknown();
  return (b.sides == 0 ? bits_of(b.head) >> 63U != 0 : signs(b) == beneath) ? negative(of_abs(a)) : of_abs(a);
}

// `pick` gets the side of b on which a lies: none if they are equal, and `anywhere` if one is a NaN.
template <class Pick>
LASTBIT_INLINE Ball by_order(const Ball& a, const Ball& b, Pick pick) {
  if (is_unknown(a) || is_unknown(b)) return unknown();
  if (is_nan(a) || is_nan(b)) return pick(anywhere);
  if ((a.sides | b.sides) == 0) return pick(a.head == b.head ? 0 : side_of(a.head - b.head));
  if (upper_end(a) < lower_end(b)) return pick(beneath);
  if (upper_end(b) < lower_end(a)) return pick(above);
  const Sides order = signs(sum(a, negative(b)));
  return order == anywhere ? unknown() : pick(order);
}
LASTBIT_INLINE Ball of_less(const Ball& a, const Ball& b) {
  return by_order(a, b, [](Sides order) { return exact(order == beneath ? 1 : 0); });
}
LASTBIT_INLINE Ball of_equal(const Ball& a, const Ball& b) {
  return by_order(a, b, [](Sides order) { return exact(order == 0 ? 1 : 0); });
}
LASTBIT_INLINE Ball of_maximum(const Ball& a, const Ball& b) {
  return by_order(a, b, [&](Sides order) {
    if (order == 0) return exact(from_bits(bits_of(a.head) & bits_of(b.head)));
    return order == above || (order == anywhere && is_nan(a)) ? a : b;
  });
}
LASTBIT_INLINE Ball of_fmax(const Ball& a, const Ball& b) {
  return of_maximum(is_nan(a) ? b : a, is_nan(b) ? a : b);
}

// Which way a choice goes: nowhere for false, and `anywhere` if that is not known.
LASTBIT_INLINE Sides truth_of(const Ball& x) {
  if (x.sides == 0) return x.head == 0 ? 0 : above;
  return signs(x) == anywhere ? anywhere : above;
}

// Each is `of_` and its name. Sums, products and quotients come apart from these.
// clang-format off
#define LASTBIT_UNARY_BALLS(X)                                                                           \
  X(neg) X(abs) X(exp) X(expm1) X(log) X(log1p) X(sqrt) X(cbrt) X(sin) X(cos) X(asin) X(acos) X(atan)    \
  X(asinh) X(acosh) X(atanh) X(sinh) X(tanh) X(erf) X(erfc) X(floor) X(ceil) X(trunc) X(round) X(rint)
// clang-format on
#define LASTBIT_BINARY_BALLS(X) X(narrowing) X(pow) X(copysign) X(less) X(equal) X(maximum) X(fmax)

}  // namespace lastbit::kernels::balls
