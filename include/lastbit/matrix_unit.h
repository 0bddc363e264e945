// A GPU's matrix unit on the CPU, bit for bit. `lastbit sweep 'mma.*'` measures the parameters. It needs
// C++17 and <cmath>, and must not be built with fast math.
#pragma once

#include <cmath>

namespace lastbit::matrix_unit {

enum class mode : unsigned char { rn, rz, ru, rd, rna };

struct format {
  int precision;  // With the leading bit.
  int emin;
  int emax;
};
inline constexpr format binary32{24, -126, 127};
inline constexpr format binary16{11, -14, 15};

inline constexpr int no_exponent = -(1 << 20);

struct model {
  int products;       // Added in one step, with the running sum.
  int fraction_bits;  // Kept below the largest term's exponent; at most 52.
  int input_emin;     // The exponent that a subnormal factor counts as having.
  format sum = binary32;
  mode rounding = mode::rz;          // Of each step's result.
  mode cut = mode::rz;               // Of each term.
  int least_exponent = no_exponent;  // That terms are aligned to.
  int promoted_every = 0;            // If not 0, each run of so many products is then added in f32.
  bool normalises_products = false;  // Otherwise a product's exponent is the sum of its factors'.
  bool saturates = false;            // A sum that overflows while rounding toward zero stays finite.
  bool keeps_minus_zero = false;
};

template <class Real>
Real to_whole(Real x, mode how) {
  if (how == mode::rn) return std::rint(x);
  if (how == mode::rna) return std::round(x);
  if (how == mode::rz) return std::trunc(x);
  return how == mode::ru ? std::ceil(x) : std::floor(x);
}

inline long double rounded(long double x, format to, mode how, bool saturates = true) {
  if (x == 0 || !std::isfinite(x)) return x;
  const int exponent = std::ilogb(x);
  const int step = (exponent > to.emin ? exponent : to.emin) - to.precision + 1;
  const long double result = std::scalbn(to_whole(std::scalbn(x, -step), how), step);
  if (exponent < to.emax || std::ilogb(result) <= to.emax) return result;
  const bool goes_inward = how == mode::rz || how == (x > 0 ? mode::rd : mode::ru);
  const long double largest = std::scalbn(2 - std::scalbn(1.0L, 1 - to.precision), to.emax);
  return std::copysign(saturates && goes_inward ? largest : HUGE_VALL, x);
}

struct term {
  double value;
  int exponent;
};

inline term number(double x, int emin) {
  const int exponent = x == 0 || !std::isfinite(x) ? no_exponent : std::ilogb(x);
  return {x, exponent == no_exponent || exponent > emin ? exponent : emin};
}

// The factors have at most 26 bits each.
inline term product(const model& unit, double a, double b) {
  if (unit.normalises_products || a * b == 0) return number(a * b, no_exponent);
  return {a * b, number(a, unit.input_emin).exponent + number(b, unit.input_emin).exponent};
}

// Aligns the terms to the largest exponent, cuts each, adds them exactly, and rounds once.
inline double step(const model& unit, const term* terms, int count) {
  int exponent = unit.least_exponent;
  double special = 0;
  bool are_minus_zeros = unit.keeps_minus_zero;
  for (int i = 0; i < count; ++i) {
    exponent = terms[i].exponent > exponent ? terms[i].exponent : exponent;
    special += std::isfinite(terms[i].value) ? 0 : terms[i].value;
    are_minus_zeros = are_minus_zeros && terms[i].value == 0 && std::signbit(terms[i].value);
  }
  if (special != 0) return special;
  if (exponent == no_exponent || are_minus_zeros) return are_minus_zeros ? -0.0 : 0.0;
  const double scale = std::ldexp(1.0, unit.fraction_bits - exponent);
  long long sum = 0;
  for (int i = 0; i < count; ++i) sum += static_cast<long long>(to_whole(terms[i].value * scale, unit.cut));
  const auto result = static_cast<double>(
      rounded(static_cast<long double>(sum) / scale, unit.sum, unit.rounding, unit.saturates));
  return result == 0 && !unit.keeps_minus_zero ? 0 : result;
}

// c + a[0]*b[0] + ... + a[n-1]*b[n-1]. T converts to float without loss, and a step has at most 256 products.
template <class T>
float dot(const model& unit, const T* a, const T* b, int n, float c = 0) {
  term terms[257];
  double sum = unit.promoted_every == 0 ? c : 0;
  for (int i = 0; i < n;) {
    int count = 0;
    terms[count++] = number(sum, unit.sum.emin);
    for (; count <= unit.products && i < n; ++i)
      terms[count++] = product(unit, static_cast<float>(a[i]), static_cast<float>(b[i]));
    sum = step(unit, terms, count);
    if (unit.promoted_every == 0 || (i % unit.promoted_every != 0 && i != n)) continue;
    c += static_cast<float>(sum);
    sum = 0;
  }
  return unit.promoted_every == 0 ? static_cast<float>(sum) : c;
}

}  // namespace lastbit::matrix_unit
