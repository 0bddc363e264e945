#include "semantics/reference.h"

#include <algorithm>

namespace lastbit {
namespace {

// The whole number that `x` rounds to.
Real round_to_whole(const Real& x, Rounding mode) {
  Real whole(std::max<mpfr_prec_t>(mpfr_get_prec(x.get()), 64));
  const auto use = [&](mpfr_rnd_t direction) { mpfr_rint(whole.get(), x.get(), direction); };
  const auto is_tie = [&] {
    Real twice = x;
    mpfr_mul_2si(twice.get(), x.get(), 1, MPFR_RNDN);
    return mpfr_integer_p(twice.get()) != 0 && mpfr_integer_p(x.get()) == 0;
  };
  switch (mode) {
    case Rounding::nearest_even: use(MPFR_RNDN); break;
    case Rounding::toward_zero: use(MPFR_RNDZ); break;
    case Rounding::upward: use(MPFR_RNDU); break;
    case Rounding::downward: use(MPFR_RNDD); break;
    case Rounding::away_from_zero: use(MPFR_RNDA); break;
    case Rounding::nearest_away: mpfr_round(whole.get(), x.get()); break;
    case Rounding::nearest_toward_zero: use(is_tie() ? MPFR_RNDZ : MPFR_RNDN); break;
    case Rounding::nearest_upward: use(is_tie() ? MPFR_RNDU : MPFR_RNDN); break;
    case Rounding::to_odd:
      use(MPFR_RNDZ);
      mpfr_div_2si(whole.get(), whole.get(), 1, MPFR_RNDN);
      use(mpfr_integer_p(whole.get()) != 0 ? MPFR_RNDA : MPFR_RNDZ);
      break;
  }
  return whole;
}

Rounded round_to_integer(const Format& format, const Real& exact, Rounding mode) {
  if (mpfr_nan_p(exact.get()) != 0) return {zero(format), true};
  const Real whole = round_to_whole(exact, mode);
  if (mpfr_less_p(whole.get(), decode(largest(format, true)).get()) != 0)
    return {largest(format, true), true};
  if (mpfr_greater_p(whole.get(), decode(largest(format)).get()) != 0) return {largest(format), true};
  const std::uint64_t bits = format.is_signed
                                 ? static_cast<std::uint64_t>(mpfr_get_sj(whole.get(), MPFR_RNDN))
                                 : mpfr_get_uj(whole.get(), MPFR_RNDN);
  return {{&format, bits & format.mask()}};
}

// What stands for "larger than any finite value".
Value beyond_finite(const Format& format, bool negative) {
  if (format.has_infinity()) return infinity(format, negative);
  return format.has_nan() ? quiet_nan(format, negative) : largest(format, negative);
}

bool overflow_stops_at_largest(const Format& format, bool negative, Rounding mode) {
  if (!format.has_zero()) return false;
  return mode == Rounding::toward_zero || mode == Rounding::to_odd ||
         mode == (negative ? Rounding::upward : Rounding::downward);
}

}  // namespace

Real decode(Value value) {
  const Format& format = *value.format;
  Real x;
  if (value.is_nan()) return x;
  if (value.is_infinite()) {
    mpfr_set_inf(x.get(), 1);
  } else if (format.is_integer()) {
    mpfr_set_uj(x.get(), value.is_negative() ? -value.bits & format.mask() : value.bits, MPFR_RNDN);
  } else {
    const std::uint64_t unit = std::uint64_t{1} << format.fraction_bits;
    const auto field = static_cast<int>(value.magnitude() / unit);
    const bool normal = field > 0 || !format.has_zero();
    const int exponent = normal ? field - format.bias : format.emin();
    mpfr_set_uj_2exp(x.get(), (value.magnitude() % unit) + (normal ? unit : 0),
                     exponent - format.fraction_bits, MPFR_RNDN);
  }
  mpfr_setsign(x.get(), x.get(), value.is_negative() ? 1 : 0, MPFR_RNDN);
  return x;
}

Rounded round_to(const Format& format, const Real& exact, Rounding mode, Overflow overflow) {
  if (format.is_integer()) return round_to_integer(format, exact, mode);
  if (mpfr_nan_p(exact.get()) != 0) {
    return format.has_nan() ? Rounded{quiet_nan(format)} : Rounded{largest(format), true};
  }
  const bool negative = format.is_signed && mpfr_signbit(exact.get()) != 0;
  if (mpfr_zero_p(exact.get()) != 0) return {zero(format, negative)};
  if (mpfr_inf_p(exact.get()) != 0) {
    if (overflow == Overflow::saturate) return {largest(format, negative), true};
    return {beyond_finite(format, negative), !format.has_infinity()};
  }

  // Count in steps of the format's spacing at this magnitude. MPFR's exponent is one more than IEEE 754's.
  const long step = std::max<long>(mpfr_get_exp(exact.get()) - format.precision(), format.least_exponent());
  Real steps = exact;
  mpfr_mul_2si(steps.get(), steps.get(), -step, MPFR_RNDN);
  mpfr_setsign(steps.get(), steps.get(), negative ? 1 : 0, MPFR_RNDN);
  Real whole = round_to_whole(steps, mode);
  mpfr_abs(whole.get(), whole.get(), MPFR_RNDN);
  const std::uint64_t count = mpfr_get_uj(whole.get(), MPFR_RNDN);
  if (count == 0) return {zero(format, negative)};

  mpfr_mul_2si(whole.get(), whole.get(), step, MPFR_RNDN);
  if (mpfr_greater_p(whole.get(), decode(largest(format)).get()) != 0) {
    const bool stops = overflow != Overflow::ieee || overflow_stops_at_largest(format, negative, mode);
    return {stops ? largest(format, negative) : beyond_finite(format, negative), true};
  }
  const auto binades = static_cast<std::uint64_t>(step - format.least_exponent());
  const std::uint64_t magnitude = (binades << format.fraction_bits) + count - (format.has_zero() ? 0 : 1);
  return {{&format, (negative ? format.sign_bit() : 0) | magnitude << format.padding}};
}

}  // namespace lastbit
