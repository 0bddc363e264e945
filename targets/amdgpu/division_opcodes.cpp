// Estimates, and the three instructions around them that make a correctly rounded division.
//
// The manuals' pseudo-code for v_div_scale and v_div_fmas cannot divide near the ends of the range: it scales
// by 2^64 and undoes that by 2^32. The rules here are those that AMD measured on gfx1100 and gfx1201, and
// published with its emulator rocjitsu.
#include <cfloat>

#include "targets/amdgpu/opcodes.h"

namespace lastbit::amdgpu {
namespace {

#if LDBL_MANT_DIG == 113
using Quad = long double;
#else
__extension__ using Quad = __float128;
#endif
__extension__ using U128 = unsigned __int128;

// The manuals bound the error by one ulp, and for f64 by 2^29. Zeros, infinities and NaNs are documented
// exactly.
//
// The immediate marks the reciprocal that begins a division. The steps after it mend any such error, unless
// the divisor's significand is all ones; for that one, AMD's word that its division is correctly rounded has
// to do.
template <class T>
T estimate(const Rules& rules, T operand, double exact) {
  const T nearest = rounded<T>(static_cast<decltype(value_of(operand))>(exact));
  const double size = std::abs(value_of(nearest));
  const bool is_promised = rules.immediate != 0 && (bits_of(operand) + 1) % Layout<T>::least_normal == 0;
  const bool is_open = !is_promised && is_finite(nearest) && !is_below(nearest, Layout<T>::least_normal + 1);
  const bool moves = rules.lean > 0 ? size <= std::abs(exact) : size >= std::abs(exact);
  const auto step = static_cast<Bits<T>>(I64{rules.lean} * (std::is_same_v<T, double> ? 1 << 29 : 1));
  return or_nan(rules, choose(is_open & moves, from_bits<T>(bits_of(nearest) + step), nearest), operand);
}

template <class T>
void add_estimates(Opcodes& t, const char* suffix) {
  const Flush flush = std::is_same_v<T, float> ? Flush::always : Flush::by_mode;
  const auto add = [&](const char* names, Opcode opcode) {
    t.add(names, std::move(opcode).flushing(flush, flush).estimate(), suffix);
  };
  add("v_rcp_# v_rcp_iflag_#", each_lane([](Rules r, T a) { return estimate(r, a, 1.0 / value_of(a)); }));
  add("v_sqrt_#", each_lane([](Rules r, T a) { return estimate(r, a, std::sqrt(double{value_of(a)})); }));
  add("v_rsq_#", each_lane([](Rules r, T a) { return estimate(r, a, 1 / std::sqrt(double{value_of(a)})); }));
  if constexpr (!std::is_same_v<T, double>) {
    add("v_exp_#", each_lane([](Rules r, T a) { return estimate(r, a, std::exp2(double{value_of(a)})); }));
    add("v_log_#", each_lane([](Rules r, T a) { return estimate(r, a, std::log2(double{value_of(a)})); }));
  }
}

template <class T>
constexpr int scaling = std::is_same_v<T, float> ? 64 : 128;

// Moves one of the two operands away from the ends of the range. The flag says that the quotient moved too.
template <class T>
Flagged<T> scaled_for_division(T own, T denominator, T numerator) {
  constexpr int far_apart = std::is_same_v<T, float> ? 96 : 768;
  const int below = exponent_field(denominator);
  const int gap = exponent_field(numerator) - below;
  const bool is_denominator = bits_of(own) == bits_of(denominator);
  const bool is_huge = below >= (2 * Layout<T>::bias) - 1;
  const bool moves_quotient = gap >= far_apart || (gap <= -far_apart && below != 0);
  int direction = 0;
  if (!moves_quotient) {
    direction =
        is_huge ? -1 : static_cast<int>(below == 0 || exponent_field(numerator) <= Layout<T>::fraction + 1);
  } else if (is_denominator) {
    direction = gap > 0 ? 1 : -static_cast<int>(is_huge);
  } else {
    direction = static_cast<int>(gap < 0 && !is_huge);
  }
  const bool has_zero = denominator == 0 || numerator == 0;
  return {has_zero ? from_bits<T>(Layout<T>::invalid)
                   : (direction == 0 ? own : std::ldexp(own, direction * scaling<T>)),
          moves_quotient};
}

// The last fma of a division, with the scaling undone before its one rounding.
template <class T>
T last_step(T a, T b, T quotient, bool moved) {
  if (!moved || !is_finite(a) || !is_finite(b) || !is_finite(quotient)) return fused(a, b, quotient);
  const double back = std::ldexp(1.0, exponent_field(quotient) > Layout<T>::bias ? scaling<T> : -scaling<T>);
  return static_cast<T>(sum_rounded_to_odd<Quad, U128>(Quad{a} * Quad{b}, Quad{quotient}) * Quad{back});
}

// Gives the quotient its sign, and settles the special cases.
template <class T>
T fixed_up(T quotient, T denominator, T numerator) {
  using L = Layout<T>;
  if (is_nan(numerator)) return quieted(numerator);
  if (is_nan(denominator)) return quieted(denominator);
  const bool is_infinite = magnitude(denominator) == 0 || !is_finite(numerator);
  const bool is_zero = magnitude(numerator) == 0 || !is_finite(denominator);
  if (is_infinite && is_zero) return from_bits<T>(L::invalid);
  const Bits<T> sign = (bits_of(denominator) ^ bits_of(numerator)) & L::sign;
  const bool underflows =
      L::width > 16 && exponent_field(numerator) - exponent_field(denominator) < -(L::bias + L::fraction);
  if (!is_infinite && (is_zero || underflows)) return from_bits<T>(sign);
  return from_bits<T>(
      sign | (is_infinite || !is_finite(quotient) ? L::infinity : static_cast<Bits<T>>(magnitude(quotient))));
}

template <class T>
void add_division(Opcodes& t, const char* suffix) {
  add_estimates<T>(t, suffix);
  t.add("v_div_fixup_#", each_lane([](T q, T d, T n) { return fixed_up(q, d, n); }), suffix);
  if constexpr (!std::is_same_v<T, Half>) {
    t.add("v_div_scale_#", each_lane([](T own, T d, T n) { return scaled_for_division(own, d, n); }), suffix);
    t.add("v_div_fmas_#", each_lane([](Rules r, T a, T b, T c, bool moved) {
                            return or_nan(r, last_step(a, b, c, moved), a, b, c);
                          }).flushing(Flush::never, Flush::by_mode),
          suffix);
  }
}

}  // namespace

void add_division_opcodes(Opcodes& table) {
  add_division<Half>(table, "f16");
  add_division<float>(table, "f32");
  add_division<double>(table, "f64");
}

}  // namespace lastbit::amdgpu
