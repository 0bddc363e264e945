// Arithmetic in f64 that carries a bound on its own error, for the filter of an expression.
#pragma once

#include "probes/kernels/estimates.h"

namespace lastbit::kernels::balls {

#if LASTBIT_ON_GPU
using Sides = U32;
#else
using Sides = U64;  // As wide as a double, for the vectoriser.
#endif
constexpr Sides above = 1;
constexpr Sides beneath = 2;
constexpr Sides anywhere = 3;

// A number within `radius` of head + tail. The head of 1 + exp(-50) is 1, so the radius is that of the small
// part alone, and nothing is lost when the 1 cancels.
//
// With no sides it is exactly the head, which may be an infinity or a NaN. With one, it is strictly on that
// side of the head. An infinite radius stands for any number beyond the head, and a NaN for anything at all.
struct Ball {
  double head;
  double tail;
  double radius;
  Sides sides;
};

// No product of two numbers from this range, or of their rounding errors, underflows to nothing.
constexpr double least_head = 0x1p-630;
constexpr double largest_head = 0x1p630;
constexpr double least_radius = 0x1p-800;
constexpr double rounding = 0x1p-50;  // Eight roundings of f64.

LASTBIT_INLINE double infinite() { return from_bits(0x7ffULL << 52U); }
LASTBIT_INLINE Ball exact(double x) { return {x, 0, 0, 0}; }
LASTBIT_INLINE Ball unknown() { return {0, 0, estimates::undefined().value, anywhere}; }
// NOLINTBEGIN(misc-redundant-expression): only a NaN differs from itself.
LASTBIT_INLINE bool is_unknown(const Ball& x) { return x.radius != x.radius; }
LASTBIT_INLINE bool is_nan(const Ball& x) { return x.head != x.head; }
// NOLINTEND(misc-redundant-expression)
LASTBIT_INLINE bool is_unbounded(const Ball& x) { return x.radius == infinite(); }
LASTBIT_INLINE bool is_zero(const Ball& x) { return static_cast<bool>((x.sides == 0) & (x.head == 0)); }
LASTBIT_INLINE bool is_infinity(const Ball& x) { return fabs(x.head) == infinite(); }

LASTBIT_INLINE Sides side_of(double x) {
  return choose<Sides>(x > 0, above, 0) | choose<Sides>(x < 0, beneath, 0);
}
LASTBIT_INLINE Sides flipped(Sides sides) { return ((sides & above) << 1U) | (sides >> 1U); }
// Those of a product.
LASTBIT_INLINE Sides times(Sides a, Sides b) { return (a & -(b & above)) | (flipped(a) & -(b >> 1U)); }

// The sides of zero on which a bounded ball may lie.
LASTBIT_INLINE Sides bounded_signs(const Ball& x) {
  const double middle = x.head + x.tail;
  return choose<Sides>(fabs(middle) * (1 - rounding) > x.radius, side_of(middle),
                       choose<Sides>(x.head == 0, x.sides, anywhere));
}
LASTBIT_INLINE Sides signs(const Ball& x) { return is_unbounded(x) ? x.sides : bounded_signs(x); }

LASTBIT_INLINE Ball negative(const Ball& x) { return {-x.head, -x.tail, x.radius, flipped(x.sides)}; }

LASTBIT_INLINE double upper_end(const Ball& x) {
  if (x.sides == 0) return x.head;
  const double middle = x.head + x.tail;
  const double end = middle + ((x.radius * (1 + rounding)) + (fabs(middle) * (rounding / 2)));
  return x.sides == beneath && x.head < end ? x.head : end;
}
LASTBIT_INLINE double lower_end(const Ball& x) { return -upper_end(negative(x)); }
// Bounds on its magnitude.
LASTBIT_INLINE double most(const Ball& x) { return (fabs(x.head + x.tail) + x.radius) * (1 + rounding); }
LASTBIT_INLINE double least(const Ball& x) {
  return is_unbounded(x)
             ? fabs(x.head)
             : greater(0.0, ((fabs(x.head + x.tail) * (1 - rounding)) - x.radius) * (1 - rounding));
}

// It covers the roundings and underflows in working out the radius.
LASTBIT_INLINE Ball settled(double head, double tail, double radius, Sides sides) {
  const double wider = (radius * (1 + 0x1p-40)) + pick(sides == 0, 0, least_radius);
  return {head, tail, wider, choose<Sides>(fabs(tail) > wider, side_of(tail), sides)};
}

// Any number of those signs whose magnitude lies between the two.
LASTBIT_INLINE Ball of_size(Sides sides, double low, double high) {
  if (high < 1 || (high < largest_head && low == 0)) return settled(0, 0, high, sides);
  if (sides == anywhere || !(low > least_head)) return unknown();
  const double bound = lesser(low * (1 - rounding), largest_head);
  return {sides == above ? bound : -bound, 0, infinite(), sides};
}

// A compiler may not fuse it into a later sum, whose error would then be reckoned wrongly.
LASTBIT_INLINE double rounded_product(double a, double b) {
#if defined(__CUDACC__)
  return __dmul_rn(a, b);
#else
#if defined(__clang__)
#pragma clang fp contract(off)
#endif
  return a * b;
#endif
}

LASTBIT_INLINE double error_of_sum(double a, double b, double sum) {
  const double part = sum - a;
  return (a - (sum - part)) + (b - part);
}

// Each operation has a usual way, with no branches, and a rare one for what that cannot hold.
struct Attempt {
  Ball ball;
  bool holds;
};

LASTBIT_INLINE Attempt attempt(const Ball& ball, bool is_sound) {
  return {ball,
          static_cast<bool>(is_sound & (fabs(ball.head) + fabs(ball.tail) + ball.radius < largest_head))};
}

// Where an operand is infinite or zero, only the other's sign matters.
template <class Operation>
LASTBIT_INLINE Ball by_signs(const Ball& a, const Ball& b, Operation operation) {
  const auto stand_in = [](const Ball& x) {
    return x.sides == 0 ? x.head : (signs(x) == above ? 1.0 : -1.0);
  };
  if (is_nan(a) || is_nan(b)) return exact(a.head + b.head);
  return signs(a) == anywhere || signs(b) == anywhere ? unknown()
                                                      : exact(operation(stand_in(a), stand_in(b)));
}

LASTBIT_INLINE bool is_special(const Ball& x) { return is_nan(x) || is_infinity(x) || is_zero(x); }

struct Sum {
  LASTBIT_INLINE static Attempt usual(const Ball& a, const Ball& b) {
    const double head = a.head + b.head;
    const double lost = error_of_sum(a.head, b.head, head);
    return attempt(settled(head, lost + (a.tail + b.tail),
                           a.radius + b.radius + (rounding * (fabs(lost) + fabs(a.tail) + fabs(b.tail))),
                           side_of(lost) | a.sides | b.sides),
                   true);
  }
  LASTBIT_INLINE static Ball rare(const Ball& a, const Ball& b) {
    if (is_unknown(a) || is_unknown(b)) return unknown();
    if (is_nan(a) || is_nan(b) || is_infinity(a) || is_infinity(b)) return exact(a.head + b.head);
    const bool is_first = least(a) > least(b);
    const Ball larger = is_first ? a : b;
    const Ball smaller = is_first ? b : a;
    return of_size(signs(larger), least(larger) - (signs(a) == signs(b) ? 0 : most(smaller)), infinite());
  }
};

struct Product {
  LASTBIT_INLINE static Attempt usual(const Ball& a, const Ball& b) {
    const double head = rounded_product(a.head, b.head);
    const double lost = fma(a.head, b.head, -head);
    const double whole = b.head + b.tail;
    const double first = a.head * b.tail;
    const double second = a.tail * whole;
    const double radius = ((fabs(a.head) + fabs(a.tail)) * b.radius) + (a.radius * (fabs(whole) + b.radius)) +
                          (rounding * (fabs(lost) + fabs(first) + fabs(second)));
    const bool has_zero_head = (a.head == 0) | (b.head == 0);
    const Sides sides =
        choose(has_zero_head, times(bounded_signs(a), bounded_signs(b)),
               side_of(lost) | times(b.sides, side_of(a.head)) | times(a.sides, bounded_signs(b)));
    return attempt(
        settled(head, lost + first + second, radius, sides),
        (fabs(head) >= least_head) | (has_zero_head & ((sides != 0) | ((a.sides | b.sides) == 0))));
  }
  LASTBIT_INLINE static Ball rare(const Ball& a, const Ball& b) {
    if (is_unknown(a) || is_unknown(b)) return unknown();
    if (is_special(a) || is_special(b)) return by_signs(a, b, [](double x, double y) { return x * y; });
    return of_size(times(signs(a), signs(b)), least(a) * least(b), most(a) * most(b));
  }
};

struct Quotient {
  LASTBIT_INLINE static Attempt usual(const Ball& a, const Ball& b) {
    const double top = pick(a.tail == 0, a.head, a.head + a.tail);
    const double bottom = b.head + b.tail;
    const double head = top / bottom;
    const double nearest = (fabs(bottom) * (1 - rounding)) - b.radius;
    const double inverse = 1 / nearest;
    // What is left of the dividend.
    const double lost = fma(-head, b.head, a.head);
    const double taken = head * b.tail;
    const double rest = lost + a.tail - taken;
    const double radius = a.radius + (fabs(head) * b.radius) +
                          (rounding * (fabs(lost) + fabs(a.tail) + fabs(taken))) +
                          (fabs(rest) * ((2 * b.radius * inverse) + (4 * rounding)));
    const Sides sides = times(side_of(lost) | a.sides | times(b.sides, side_of(-head)), side_of(bottom));
    return attempt(settled(head, rest * with_sign_of(inverse, bottom), radius * inverse, sides),
                   (nearest > least_head) & ((fabs(head) >= least_head) | (top == 0)));
  }
  LASTBIT_INLINE static Ball rare(const Ball& a, const Ball& b) {
    if (is_unknown(a) || is_unknown(b)) return unknown();
    if (is_special(a) || is_special(b)) return by_signs(a, b, [](double x, double y) { return x / y; });
    if (signs(b) == anywhere) return unknown();
    return of_size(times(signs(a), signs(b)), least(a) / most(b), most(a) / least(b));
  }
};

template <class Operation>
LASTBIT_INLINE Ball either_way(const Ball& a, const Ball& b) {
  const Attempt usual = Operation::usual(a, b);
  return usual.holds ? usual.ball : Operation::rare(a, b);
}
LASTBIT_INLINE Ball sum(const Ball& a, const Ball& b) { return either_way<Sum>(a, b); }
LASTBIT_INLINE Ball product(const Ball& a, const Ball& b) { return either_way<Product>(a, b); }
LASTBIT_INLINE Ball quotient(const Ball& a, const Ball& b) { return either_way<Quotient>(a, b); }

// One that the filter cannot judge by.
LASTBIT_INLINE Estimate doubt() { return {1, infinite()}; }

// The estimate of a bounded ball of ordinary size. Its margin is infinite if it is not one, or is too wide to
// measure an error by.
LASTBIT_INLINE Estimate usual_estimate(const Ball& x) {
  const double middle = x.head + x.tail;
  const double size = fabs(middle);
  // Between two neighbouring doubles, the odd one rounds to any narrower format as the number does.
  const bool is_beside = (x.sides != anywhere) & (fabs(x.tail) + x.radius < 0x1p-54 * size);
  const U64 inward = bits_of(x.head) - U64{x.sides == side_of(-x.head)};
  const double odd = from_bits(choose<U64>(x.sides == 0, bits_of(x.head), inward | 1U));
  const double margin = x.radius + (size * rounding);
  const bool is_usual = (size < estimates::huge) & (size > 1 / estimates::huge) & (margin < size * 0x1p-34);
  return {pick(is_usual, pick(is_beside, odd, middle), 1),
          pick(is_usual, pick(is_beside, 0, margin), infinite())};
}

LASTBIT_INLINE Estimate rare_estimate(const Ball& x) {
  if (is_unknown(x) || signs(x) == anywhere) return is_nan(x) ? estimates::undefined() : doubt();
  if (is_special(x)) return estimates::exactly(x.head);
  const double sign = signs(x) == above ? 1 : -1;
  if (most(x) < 0x1p-170) return estimates::exactly(sign * estimates::tiny);
  return least(x) > 0x1p170 ? estimates::exactly(sign * estimates::huge) : doubt();
}

LASTBIT_INLINE Estimate estimate_of(const Ball& x) {
  const Estimate usual = usual_estimate(x);
  return usual.margin < infinite() ? usual : rare_estimate(x);
}

// MPFR judges these, as more than one result may be right.
LASTBIT_INLINE bool is_left_to_mpfr(double operand) { return (operand == 0) | (fabs(operand) == infinite()); }

}  // namespace lastbit::kernels::balls
