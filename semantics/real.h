// An MPFR number that frees itself.
#pragma once

#include <cstdint>  // Before mpfr.h, which then declares its intmax_t functions.

#define MPFR_USE_NO_MACRO
#include <mpfr.h>

namespace lastbit {

class Real {
 public:
  // NaN, with room for any value of any format.
  Real() : Real(64) {}
  explicit Real(mpfr_prec_t precision) { mpfr_init2(&value_, precision); }
  Real(const Real& other) : Real(mpfr_get_prec(other.get())) { mpfr_set(get(), other.get(), MPFR_RNDN); }
  Real(Real&& other) noexcept : Real(MPFR_PREC_MIN) { mpfr_swap(get(), other.get()); }
  Real& operator=(Real other) noexcept {
    mpfr_swap(get(), other.get());
    return *this;
  }
  ~Real() { mpfr_clear(&value_); }

  mpfr_ptr get() { return &value_; }
  [[nodiscard]] mpfr_srcptr get() const { return &value_; }

 private:
  __mpfr_struct value_{};
};

}  // namespace lastbit
