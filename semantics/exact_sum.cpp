#include "semantics/exact_sum.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace lastbit {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64);

__extension__ using Wide = unsigned __int128;
constexpr std::uint64_t digit_mask = 0xffffffff;
constexpr int least_exponent = -2148;

// The magnitude is significand * 2^(shift - 1074).
struct Parts {
  std::uint64_t significand;
  int shift;
};

Parts parts_of(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const std::uint64_t fraction = bits & ((std::uint64_t{1} << 52U) - 1);
  const int exponent = static_cast<int>((bits >> 52U) & 0x7ffU);
  return exponent == 0 ? Parts{fraction, 0} : Parts{fraction | (std::uint64_t{1} << 52U), exponent - 1};
}

}  // namespace

void ExactSum::add(double a, double b) {
  const Parts left = parts_of(a);
  const Parts right = parts_of(b);
  const Wide product = Wide{left.significand} * right.significand;
  if (product == 0) return;
  const int shift = left.shift + right.shift;
  const int first = shift / 32;
  const std::int64_t sign = std::signbit(a) == std::signbit(b) ? 1 : -1;
  digits_[first] += sign * static_cast<std::int64_t>((product << (shift % 32)) & digit_mask);
  Wide rest = product >> (32 - (shift % 32));
  for (int i = 1; i < 5; ++i, rest >>= 32U)
    digits_[first + i] += sign * static_cast<std::int64_t>(rest & digit_mask);
  low_ = std::min(low_, first);
  high_ = std::max(high_, first + 6);
}

long double ExactSum::take() {
  const auto carried = [&](std::int64_t sign) {
    std::int64_t carry = 0;
    for (int i = low_; i < high_; ++i) {
      carry += sign * digits_[i];
      digits_[i] = carry & static_cast<std::int64_t>(digit_mask);
      carry >>= 32;
    }
    return carry;
  };
  const bool negative = carried(1) < 0;
  if (negative) carried(-1);

  Wide top = 0;
  int position = 0;
  bool inexact = false;
  for (int i = high_ - 1; i >= low_; --i) {
    if (top >> 64U == 0) {
      top = (top << 32U) | static_cast<std::uint64_t>(digits_[i]);
      position = 32 * i;
    } else {
      inexact = inexact || digits_[i] != 0;
    }
    digits_[i] = 0;
  }
  low_ = digit_count;
  high_ = 0;
  const auto excess = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(top >> 64U)));
  inexact = inexact || (top & ((Wide{1} << excess) - 1)) != 0;
  const auto kept = static_cast<long double>(static_cast<std::uint64_t>(top >> excess) | (inexact ? 1U : 0U));
  return std::ldexp(negative ? -kept : kept, position + excess + least_exponent);
}

}  // namespace lastbit
