#include "semantics/operations.h"

#include <array>

namespace lastbit {
namespace {

template <int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)>
constexpr Function unary(std::string_view name, bool may_be_approximate = true) {
  return {name, 1, [](mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr) { return function(out, x, MPFR_RNDZ); },
          may_be_approximate};
}

template <int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t)>
constexpr Function binary(std::string_view name, bool may_be_approximate = true) {
  return {name, 2, [](mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr y) { return function(out, x, y, MPFR_RNDZ); },
          may_be_approximate};
}

// IEEE 754 has rsqrt(-0) be -infinity, where MPFR gives +infinity.
int reciprocal_root(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t mode) {
  return mpfr_zero_p(x) != 0 ? mpfr_ui_div(out, 1, x, mode) : mpfr_rec_sqrt(out, x, mode);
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
    unary<mpfr_cbrt>("cbrt"),
    unary<mpfr_exp>("exp"),
    unary<mpfr_exp2>("exp2"),
    unary<mpfr_exp10>("exp10"),
    unary<mpfr_expm1>("expm1"),
    unary<mpfr_log>("log"),
    unary<mpfr_log2>("log2"),
    unary<mpfr_log10>("log10"),
    unary<mpfr_log1p>("log1p"),
    unary<mpfr_sin>("sin"),
    unary<mpfr_cos>("cos"),
    unary<mpfr_tan>("tan"),
    unary<mpfr_asin>("asin"),
    unary<mpfr_acos>("acos"),
    unary<mpfr_atan>("atan"),
    unary<mpfr_sinh>("sinh"),
    unary<mpfr_cosh>("cosh"),
    unary<mpfr_tanh>("tanh"),
    unary<mpfr_erf>("erf"),
    unary<mpfr_abs>("fabs", false),
    unary<mpfr_abs>("abs", false),
    unary<mpfr_rint_trunc>("trunc", false),
    unary<mpfr_rint_floor>("floor", false),
    unary<mpfr_rint_ceil>("ceil", false),
    unary<mpfr_rint_round>("round", false),
    unary<mpfr_rint_roundeven>("rint", false),
    unary<mpfr_rint_roundeven>("nearbyint", false),
    binary<mpfr_pow>("pow"),
    binary<mpfr_atan2>("atan2"),
    binary<mpfr_hypot>("hypot"),
    binary<mpfr_fmod>("fmod", false),
    binary<mpfr_copysign>("copysign", false),
    binary<mpfr_min>("fmin", false),
    binary<mpfr_max>("fmax", false),
    binary<mpfr_min>("min", false),
    binary<mpfr_max>("max", false),
    binary<first_unless_less>("std::min", false),
    binary<first_unless_greater>("std::max", false),
};

}  // namespace

std::span<const Function> all_functions() { return functions; }

}  // namespace lastbit
