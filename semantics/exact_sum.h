// A sum of products of doubles, with no rounding: a fixed-point number wide enough for any of them.
#pragma once

#include <array>
#include <cstdint>

namespace lastbit {

class ExactSum {
 public:
  // Adds the product a * b. Both must be finite, and at most 2^30 products may be added.
  void add(double a, double b);
  // Gives the sum and clears it. The sum is rounded to odd at 64 bits, so rounding it again to float or
  // double gives the correctly rounded value.
  long double take();

 private:
  static constexpr int digit_count = 136;

  // Digit i counts units of 2^(32 i - 2148). Carries wait until take().
  std::array<std::int64_t, digit_count> digits_{};
  int low_ = digit_count;
  int high_ = 0;
};

}  // namespace lastbit
