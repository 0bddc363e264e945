// Minimum and maximum in each of IEEE 754's families, and how far apart two numbers are.
#pragma once

#include "arithmetic.h"

namespace lastbit {
namespace detail {

// Rises with the value, and puts -0 before +0.
template <class Format>
LASTBIT_API typename Format::bits rank_of(typename Format::bits x) {
  return static_cast<typename Format::bits>((x & Format::sign) != 0 ? ~x : x | Format::sign);
}

// Which NaNs give way to a number.
enum class yielding : unsigned char { all, quiet, none };

// In integers, where AMD's IEEE mode and fast-math have no say. NVIDIA's instructions are right as they are.
template <yielding Nans, bool IsMax, class T>
LASTBIT_API T extreme(T first, T second) {
  using format = format_of<T>;
  const bits_type<T> a = to_bits(first);
  const bits_type<T> b = to_bits(second);
#if LASTBIT_PTX >= 800
  if constexpr (Nans != yielding::quiet && (sizeof a == 4 || sizeof a == 2)) {
    bits_type<T> y = 0;
#define LASTBIT_EXTREME(name, kind)                                                              \
  if constexpr (is_same<format, name##_format> && Nans == yielding::all) {                       \
    if constexpr (IsMax) asm("max." #name " %0, %1, %2;" : "=" kind(y) : kind(a), kind(b));      \
    if constexpr (!IsMax) asm("min." #name " %0, %1, %2;" : "=" kind(y) : kind(a), kind(b));     \
  } else if constexpr (is_same<format, name##_format>) {                                         \
    if constexpr (IsMax) asm("max.NaN." #name " %0, %1, %2;" : "=" kind(y) : kind(a), kind(b));  \
    if constexpr (!IsMax) asm("min.NaN." #name " %0, %1, %2;" : "=" kind(y) : kind(a), kind(b)); \
  }
    LASTBIT_EXTREME(f32, "r")
    LASTBIT_EXTREME(f16, "h")
    LASTBIT_EXTREME(bf16, "h")
#undef LASTBIT_EXTREME
    return from_bits<T>(y);
  }
#endif
  const bool a_is_nan = format::is_nan(a);
  const bool b_is_nan = format::is_nan(b);
  if (!a_is_nan && !b_is_nan) return from_bits<T>((rank_of<format>(a) < rank_of<format>(b)) != IsMax ? a : b);
  const bool is_quiet = !format::has_infinity || ((a_is_nan ? a : b) & (format::unit / 2)) != 0;
  const bool yields =
      a_is_nan != b_is_nan && (Nans == yielding::all || (Nans == yielding::quiet && is_quiet));
  return from_bits<T>(yields ? (a_is_nan ? b : a) : format::nan);
}

}  // namespace detail

// In every family, -0 is less than +0.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define LASTBIT_FAMILY(least, most, nans)                        \
  template <class T>                                             \
  LASTBIT_API T least(T a, T b) {                                \
    return detail::extreme<detail::yielding::nans, false>(a, b); \
  }                                                              \
  template <class T>                                             \
  LASTBIT_API T most(T a, T b) {                                 \
    return detail::extreme<detail::yielding::nans, true>(a, b);  \
  }
// NOLINTEND(bugprone-macro-parentheses)
LASTBIT_FAMILY(fmin, fmax, all)                      // OpenCL's: any NaN gives the other operand.
LASTBIT_FAMILY(minimum_number, maximum_number, all)  // 754-2019: the same.
LASTBIT_FAMILY(minnum, maxnum, quiet)                // 754-2008: a signalling NaN gives NaN.
LASTBIT_FAMILY(minimum, maximum, none)               // 754-2019: any NaN gives NaN.
#undef LASTBIT_FAMILY

// How many representable values lie from one to the other. The zeros are one value, infinity is a step past
// the largest number, and a NaN is 2^64 - 1 from everything.
template <class T>
LASTBIT_API u64 distance(T a, T b) {
  using format = detail::format_of<T>;
  if (lastbit::is_nan(a) || lastbit::is_nan(b)) return ~u64{0};
  const u64 x = format::magnitude(to_bits(a));
  const u64 y = format::magnitude(to_bits(b));
  if (((to_bits(a) ^ to_bits(b)) & format::sign) != 0) return x + y;
  return x < y ? y - x : x - y;
}

// The two kinds of tolerance. With either, a NaN equals nothing, and an infinity only itself.
struct steps {
  u64 count;
};

struct tolerance {
  double relative;  // To the greater magnitude.
  double absolute = 0;
};

template <class T>
LASTBIT_API bool is_equal(T a, T b, steps most) {
  const bool are_finite =
      detail::format_of<T>::is_finite(to_bits(a)) && detail::format_of<T>::is_finite(to_bits(b));
  return lastbit::distance(a, b) <= (are_finite ? most.count : 0);
}

template <class T>
LASTBIT_API bool is_equal(T a, T b, tolerance most) {
  if (!lastbit::is_equal(a, b, steps{~u64{0}})) return false;
  const f64 x = lastbit::cast<f64>(a);
  const f64 y = lastbit::cast<f64>(b);
  const f64 allowed = lastbit::fmax(
      most.absolute, lastbit::mul(most.relative, lastbit::fmax(lastbit::abs(x), lastbit::abs(y))));
  return lastbit::distance(a, b) == 0 ||
         to_bits(lastbit::abs(lastbit::sub(x, y))) <= to_bits(lastbit::fmax(allowed, 0.0));
}

}  // namespace lastbit
