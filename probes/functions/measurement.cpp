#include "probes/functions/measurement.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "probes/cells/problem.h"
#include "probes/kernels/filter.h"
#include "reports/model/result.h"

namespace lastbit {
namespace {

// The exponent in which ULPs are counted: that of the exact value, but no less than the least normal one.
long exponent_of(const Format& format, const Real& exact) {
  return mpfr_regular_p(exact.get()) == 0 ? format.emin()
                                          : std::max<long>(mpfr_get_exp(exact.get()) - 1, format.emin());
}

bool is_tiny(const Format& format, const Real& exact) {
  return mpfr_regular_p(exact.get()) != 0 && mpfr_get_exp(exact.get()) <= format.emin();
}

// The magnitude of its encoding if the binades went on. It is only rough past the second binade too many.
long double rank_past_the_range(const Format& format, const Real& exact, Rounding mode) {
  if (mpfr_inf_p(exact.get()) != 0) return INFINITY;
  const long excess = exponent_of(format, exact) - format.emax() + 1;
  Real smaller = exact;
  mpfr_div_2si(smaller.get(), smaller.get(), excess, MPFR_RNDN);
  return static_cast<long double>(round_to(format, smaller, mode).value.magnitude()) +
         std::ldexp(static_cast<long double>(excess), format.fraction_bits);
}

}  // namespace

double number_of(Value value) { return mpfr_get_d(decode(value).get(), MPFR_RNDN); }

bool is_flushed(const FunctionRule& rule, std::vector<Value> operands, Value got) {
  for (Value& operand : operands) {
    if (operand.is_subnormal()) operand = zero(*rule.format, operand.is_negative());
  }
  const Real exact = exact_value(rule, operands);
  if (got.is_zero() && (is_tiny(*rule.format, exact) || mpfr_zero_p(exact.get()) != 0)) return true;
  const Value expected = round_to(*rule.format, exact, rule.rounding, rule.overflow).value;
  return got == expected || (got.is_nan() && expected.is_nan());
}

Measurement measure(const FunctionRule& rule, const kernels::Bound& bound, kernels::Operands operands,
                    std::uint64_t got_bits) {
  const Format& format = *rule.format;
  const std::vector<Value> values = values_of(rule, operands);
  const Real exact = exact_value(rule, values);
  const Rounded rounded = round_to(format, exact, rule.rounding, rule.overflow);
  const Value expected = rounded.value;
  const Value got{&format, got_bits};
  Measurement one{operands, got_bits, expected.bits};
  // A format without infinity overflows to its NaN.
  const bool has_nan = (got.is_nan() || expected.is_nan()) && (got.is_nan() || !rounded.out_of_range);
  const bool overflows = got.is_infinite() || expected.is_infinite() || rounded.out_of_range;
  const long step = exponent_of(format, exact) - format.fraction_bits;
  if (!has_nan && !overflows) {
    Real error(64);
    mpfr_sub(error.get(), decode(got).get(), exact.get(), MPFR_RNDA);
    mpfr_div_2si(error.get(), error.get(), step, MPFR_RNDA);
    one.ulps = std::min(std::abs(mpfr_get_d(error.get(), MPFR_RNDA)), 0x1p1023);
  }
  // IEEE 754 has a signalling NaN give NaN even where a quiet one would not, as in pow(1, x).
  const bool may_signal = std::ranges::any_of(values, &Value::is_signalling) && !rule.is("copysign");
  if (got == expected || (got.is_nan() && (expected.is_nan() || may_signal))) return one;
  if (is_also_right(rule, values, expected, got)) return {operands, got_bits, got_bits};

  const bool is_past = rounded.out_of_range && (expected.is_infinite() || expected.is_nan());
  const long double rank = is_past ? rank_past_the_range(format, exact, rule.rounding)
                                   : static_cast<long double>(expected.magnitude());
  const auto got_rank = static_cast<long double>(got.magnitude());
  const long double steps =
      got.is_negative() != expected.is_negative() ? rank + got_rank : std::abs(rank - got_rank);
  const kernels::Facts facts{false,
                             has_nan,
                             got.is_zero() && expected.is_zero(),
                             mpfr_inf_p(exact.get()) != 0,
                             overflows,
                             std::ranges::any_of(values, &Value::is_subnormal) || is_tiny(format, exact),
                             static_cast<double>(steps),
                             one.ulps.value_or(0),
                             std::ldexp(1.0, static_cast<int>(std::min(step, 1000L))),
                             mpfr_get_d(exact.get(), MPFR_RNDN)};
  one.miss =
      kernels::miss_of(bound, facts, number_of(values.front()), values.size() > 1 ? number_of(values[1]) : 0,
                       [&] { return is_flushed(rule, values, got); });
  if (const double error = facts.ulps * facts.ulp; kernels::is_by_size(bound) && error > 0)
    one.sizes = {std::min(error, 0x1p1023),
                 facts.exact == 0 ? 0 : std::min(error / std::abs(facts.exact), 0x1p400)};
  if (!has_nan && (!overflows || one.miss == Miss::within)) one.steps = static_cast<std::uint64_t>(steps);
  return one;
}

void Errors::add(const Format& format, const Measurement& one) {
  ++checked;
  counts.at(static_cast<std::size_t>(one.miss)) += one.miss == Miss::none ? 0 : 1;
  if (one.miss >= Miss::beyond) wrong.add(format, {one.operands.a, one.operands.a});
  note(format, one);
}

void Errors::add(const Format& format, const Errors& more) {
  checked += more.checked;
  for (std::size_t miss = 0; miss < counts.size(); ++miss) counts.at(miss) += more.counts.at(miss);
  max_steps = std::max(max_steps, more.max_steps);
  wrong.add(format, more.wrong);
  for (const Measurement& one : more.notable()) note(format, one);
}

std::vector<Measurement> Errors::notable() const {
  std::vector<Measurement> all;
  for (const std::optional<Measurement>& one : first) {
    if (one) all.push_back(*one);
  }
  for (const auto& [from, one] : worst) all.push_back(one);
  for (const std::optional<Measurement>& one : largest) {
    if (one) all.push_back(*one);
  }
  return all;
}

std::uint64_t Errors::inexact() const {
  return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
}

void Errors::note(const Format& format, const Measurement& one) {
  std::optional<Measurement>& least = first.at(static_cast<std::size_t>(one.miss));
  if (one.miss != Miss::none && (!least || order_of(one) < order_of(*least))) least = one;
  max_steps = std::max(max_steps, one.steps);
  for (std::size_t k = 0; k < largest.size(); ++k) {
    std::optional<Measurement>& record = largest.at(k);
    if (one.sizes.at(k) > 0 && (!record || std::pair(one.sizes.at(k), order_of(one)) >
                                               std::pair(record->sizes.at(k), order_of(*record))))
      record = one;
  }
  if (!one.ulps) return;
  const int low_bits = bits_within_binade(format);
  Measurement& record = worst.try_emplace(one.operands.a >> low_bits << low_bits, one).first->second;
  if (std::pair(one.ulps, order_of(one)) > std::pair(record.ulps, order_of(record))) record = one;
}

}  // namespace lastbit
