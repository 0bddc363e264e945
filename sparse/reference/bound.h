// The exact value of a sum of products, and how far rounding can take any evaluation of it. docs/internals.md
// derives the bounds.
#pragma once

#include <cmath>

#include "semantics/exact_sum.h"
#include "semantics/format.h"

namespace lastbit::sparse {

struct Expected {
  long double exact = 0;
  double radius = 0;        // Infinite if it may overflow, or divide by zero.
  double flush_radius = 0;  // The same where subnormals are flushed to zero.
};

inline constexpr Expected unbounded{0, INFINITY, INFINITY};

// The constants of f32 or f64 that bounds need.
struct Limits {
  explicit Limits(const Format& format);

  // (1 + u)^n - 1, or a little more.
  [[nodiscard]] long double gamma(long double roundings) const;

  long double unit;
  long double least;
  long double least_normal;
  long double largest;
};

class RoundingBound {
 public:
  explicit RoundingBound(const Limits& limits) : limits_(limits) {}

  void add(double a, double b);

  // Each is called once, last. A sum holds for any order of summation, fused or not; `depth` tightens it for
  // a known tree, in which no term is rounded more often than that.
  Expected sum(int depth = 0);
  Expected quotient(double divisor);
  Expected root();

 private:
  const Limits& limits_;
  ExactSum exact_;
  long double magnitude_ = 0;
  long double subnormal_part_ = 0;  // Of the terms that have a subnormal factor.
  int terms_ = 0;
};

}  // namespace lastbit::sparse
