// How far a function's result may lie from the right one, as both the host and a device see it.
#pragma once

namespace lastbit::kernels {

// A result may meet any of those that are not negative.
struct Limit {
  enum class Promise : unsigned char { bound, special_values, nothing };
  Promise promise = Promise::bound;
  double steps = 0;
  double steps_per_unit = 0;  // Of the first operand's magnitude.
  double ulps = -1;
  double absolute = -1;
  double relative = -1;
};

inline constexpr Limit only_special_values{Limit::Promise::special_values};
inline constexpr Limit no_limit{Limit::Promise::nothing};

struct Bound {
  Limit usual;
  // This one holds instead from `low` to `high` of the first operand, or of the second's magnitude.
  Limit in_zone;
  double low = 1;
  double high = 0;
  bool is_by_second = false;
  bool may_flush = false;  // Flags let anything happen to a subnormal.
};

}  // namespace lastbit::kernels
