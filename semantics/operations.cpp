#include "semantics/operations.h"

#include <array>

namespace lastbit {
namespace {

template <int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)>
constexpr Function unary(std::string_view name, bool may_be_approximate = true) {
  return {name, 1,
          [](mpfr_ptr out, const RealOperands& x, mpfr_rnd_t mode) { return function(out, x[0], mode); },
          may_be_approximate};
}

template <int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t)>
constexpr Function binary(std::string_view name, bool may_be_approximate = true) {
  return {
      name, 2,
      [](mpfr_ptr out, const RealOperands& x, mpfr_rnd_t mode) { return function(out, x[0], x[1], mode); },
      may_be_approximate};
}

// IEEE 754 has rsqrt(-0) be -infinity, where MPFR gives +infinity.
int reciprocal_root(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t mode) {
  return mpfr_zero_p(x) != 0 ? mpfr_ui_div(out, 1, x, mode) : mpfr_rec_sqrt(out, x, mode);
}

int reciprocal(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t mode) { return mpfr_ui_div(out, 1, x, mode); }
int reciprocal_cube_root(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t mode) {
  return mpfr_rootn_si(out, x, -3, mode);
}

int log_gamma(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t mode) {
  int sign = 0;
  return mpfr_lgamma(out, &sign, x, mode);
}

// It is odd, and C libraries keep it so at -infinity, where MPFR gives +0.
int first_bessel(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t mode) {
  return mpfr_inf_p(x) != 0 ? reciprocal(out, x, mode) : mpfr_j1(out, x, mode);
}

// These return their first operand unless the comparison is true, even if it is a NaN.
int first_unless_less(mpfr_ptr out, mpfr_srcptr a, mpfr_srcptr b, mpfr_rnd_t mode) {
  return mpfr_set(out, mpfr_less_p(b, a) != 0 ? b : a, mode);
}
int first_unless_greater(mpfr_ptr out, mpfr_srcptr a, mpfr_srcptr b, mpfr_rnd_t mode) {
  return mpfr_set(out, mpfr_less_p(a, b) != 0 ? b : a, mode);
}

constexpr std::array functions{
    unary<mpfr_sqrt>("sqrt"),
    unary<reciprocal_root>("rsqrt"),
    unary<reciprocal>("rcp", false),
    unary<mpfr_cbrt>("cbrt"),
    unary<reciprocal_cube_root>("rcbrt"),
    unary<mpfr_exp>("exp"),
    unary<mpfr_exp2>("exp2"),
    unary<mpfr_exp10>("exp10"),
    unary<mpfr_expm1>("expm1"),
    unary<mpfr_exp2m1>("exp2m1"),
    unary<mpfr_exp10m1>("exp10m1"),
    unary<mpfr_log>("log"),
    unary<mpfr_log2>("log2"),
    unary<mpfr_log10>("log10"),
    unary<mpfr_log1p>("log1p"),
    unary<mpfr_log2p1>("log2p1"),
    unary<mpfr_log10p1>("log10p1"),
    unary<mpfr_sin>("sin"),
    unary<mpfr_cos>("cos"),
    unary<mpfr_tan>("tan"),
    unary<mpfr_asin>("asin"),
    unary<mpfr_acos>("acos"),
    unary<mpfr_atan>("atan"),
    unary<mpfr_sinpi>("sinpi"),
    unary<mpfr_cospi>("cospi"),
    unary<mpfr_tanpi>("tanpi"),
    unary<mpfr_asinpi>("asinpi"),
    unary<mpfr_acospi>("acospi"),
    unary<mpfr_atanpi>("atanpi"),
    unary<mpfr_sinh>("sinh"),
    unary<mpfr_cosh>("cosh"),
    unary<mpfr_tanh>("tanh"),
    unary<mpfr_asinh>("asinh"),
    unary<mpfr_acosh>("acosh"),
    unary<mpfr_atanh>("atanh"),
    unary<mpfr_erf>("erf"),
    unary<mpfr_erfc>("erfc"),
    unary<mpfr_gamma>("tgamma"),
    unary<log_gamma>("lgamma"),
    unary<mpfr_j0>("j0"),
    unary<first_bessel>("j1"),
    unary<mpfr_y0>("y0"),
    unary<mpfr_y1>("y1"),
    unary<mpfr_abs>("fabs", false),
    unary<mpfr_abs>("abs", false),
    unary<mpfr_rint_trunc>("trunc", false),
    unary<mpfr_rint_floor>("floor", false),
    unary<mpfr_rint_ceil>("ceil", false),
    unary<mpfr_rint_round>("round", false),
    unary<mpfr_rint_roundeven>("roundeven", false),
    unary<mpfr_rint_roundeven>("rint", false),
    unary<mpfr_rint_roundeven>("nearbyint", false),
    binary<mpfr_pow>("pow"),
    binary<mpfr_atan2>("atan2"),
    binary<mpfr_hypot>("hypot"),
    binary<mpfr_fmod>("fmod", false),
    binary<mpfr_remainder>("remainder", false),
    binary<mpfr_dim>("fdim", false),
    binary<mpfr_copysign>("copysign", false),
    binary<mpfr_min>("fmin", false),
    binary<mpfr_max>("fmax", false),
    binary<mpfr_min>("min", false),
    binary<mpfr_max>("max", false),
    binary<first_unless_less>("std::min", false),
    binary<first_unless_greater>("std::max", false),
};

constexpr std::array arithmetic{
    binary<mpfr_add>("add", false),
    binary<mpfr_sub>("sub", false),
    binary<mpfr_mul>("mul", false),
    binary<mpfr_div>("div", false),
    unary<mpfr_sqrt>("sqrt"),
    Function{"fma", 3,
             [](mpfr_ptr out, const RealOperands& x, mpfr_rnd_t mode) {
               return mpfr_fma(out, x[0], x[1], x[2], mode);
             },
             false},
    unary<mpfr_abs>("abs", false),
    unary<mpfr_neg>("neg", false),
};

}  // namespace

std::span<const Function> all_functions() { return functions; }

std::span<const Function> arithmetic_functions() { return arithmetic; }

void make_odd(Real& x, int inexact) {
  if (inexact != 0 && mpfr_min_prec(x.get()) < mpfr_get_prec(x.get()))
    (mpfr_signbit(x.get()) != 0 ? mpfr_nextbelow : mpfr_nextabove)(x.get());
}

}  // namespace lastbit
