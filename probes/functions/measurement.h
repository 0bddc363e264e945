// The error of one result, by MPFR, and the sum of many such.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "probes/inputs/wrong_places.h"
#include "probes/kernels/errors.h"
#include "probes/kernels/inputs.h"
#include "semantics/function_rule.h"

namespace lastbit {

using kernels::Miss;

// What running a wrong input in other rounding modes showed; see probes/functions/trials.cpp. Tallies store
// the numbers.
enum class Mechanism : std::uint8_t {
  none,             // Not tried, or nothing showed.
  rounding_errors,  // The result moves by as much as it is wrong, and some digits are right.
  cancellation,     // Likewise, but hardly a digit is right.
  underflow,        // That, and an operation underflowed.
  overflow,
  invalid,
};

struct Measurement {
  kernels::Operands operands{};
  std::uint64_t got = 0;
  std::uint64_t expected = 0;
  Miss miss = Miss::none;
  std::optional<double> ulps;  // None where there is a NaN or an overflow.
  std::uint64_t steps = 0;     // 0 where there is a NaN or the range is wrong.
  Mechanism mechanism = Mechanism::none;
  // Its absolute and its relative error, if it is not correctly rounded and the bound is in such terms.
  std::array<double, 2> sizes{};
};

// A key that sorts measurements by their inputs.
inline auto order_of(const Measurement& one) {
  return std::tuple(one.operands.a, one.operands.b, one.operands.c);
}

Measurement measure(const FunctionRule& rule, const kernels::Bound& bound, kernels::Operands operands,
                    std::uint64_t got);

// Whether taking subnormal operands and results for zero gives `got`.
bool is_flushed(const FunctionRule& rule, std::vector<Value> operands, Value got);

double number_of(Value value);

struct Errors {
  std::uint64_t checked = 0;
  std::array<std::uint64_t, kernels::miss_count> counts{};  // Without the correctly rounded.
  std::array<std::optional<Measurement>, kernels::miss_count> first;
  // By the least encoding of the first operand's binade; of eight binades, for f64. Of equal errors, the one
  // with the greatest operands stands.
  std::map<std::uint64_t, Measurement> worst;
  std::uint64_t max_steps = 0;
  std::array<std::optional<Measurement>, 2> largest;  // By each of those sizes.
  WrongPlaces wrong;

  void add(const Format& format, const Measurement& one);
  void add(const Format& format, const Errors& more);
  // Keeps it if it is notable, without counting it.
  void note(const Format& format, const Measurement& one);

  // The measurements in `first`, `worst` and `largest`.
  [[nodiscard]] std::vector<Measurement> notable() const;
  [[nodiscard]] std::uint64_t inexact() const;
  [[nodiscard]] std::uint64_t count(Miss miss) const { return counts.at(static_cast<std::size_t>(miss)); }
};

}  // namespace lastbit
