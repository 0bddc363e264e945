#include "semantics/sum_model.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/errors.h"
#include "support/text.h"

namespace lastbit {
namespace {

using matrix_unit::mode;
using Range = matrix_unit::format;

constexpr Range x87_range{64, -16382, 16383};

Range range_named(const std::string& name) {
  if (name == "f80") return x87_range;
  const Format* format = find_format(name);
  if (format == nullptr || format->is_integer())
    throw InputError("an accumulator has the unknown format '{}'", name);
  return range_of(*format);
}

std::optional<Range> range_if_named(const std::string& name) {
  return name.empty() ? std::nullopt : std::optional(range_named(name));
}

mode mode_named(const std::string& name) {
  constexpr std::array names{"rn", "rz", "ru", "rd", "rna"};
  const auto* found = std::ranges::find(names, name.empty() ? "rn" : name);
  if (found == names.end()) throw InputError("an accumulator has the unknown rounding '{}'", name);
  return static_cast<mode>(found - names.begin());
}

// A step that is narrower or wider than the rest has the range of the usual format of its precision.
Range range_with(std::uint64_t precision, Range usual) {
  for (const Range range : {usual, range_of(formats::f16), range_of(formats::bf16), range_of(formats::f32),
                            range_of(formats::f64), x87_range}) {
    if (std::cmp_equal(range.precision, precision)) return range;
  }
  return {static_cast<int>(precision), usual.emin, usual.emax};
}

long double flushed(long double x, Range range) { return x != 0 && std::ilogb(x) < range.emin ? 0 * x : x; }

}  // namespace

Range range_of(const Format& format) { return {format.precision(), format.emin(), format.emax()}; }

// The x87's sum, rounded to odd, rounds to any narrower format as the exact one does.
long double rounded_sum(long double a, long double b, Range to, mode how) {
  long double sum = a + b;
  if (sum == 0 && how == mode::rd) return -(-a - b);
  if (to.precision == x87_range.precision || !std::isfinite(sum)) return sum;
  const long double rest = std::abs(a) < std::abs(b) ? a - (sum - b) : b - (sum - a);
  std::uint8_t last = 0;
  std::memcpy(&last, &sum, 1);
  if (rest != 0 && last % 2 == 0) sum = std::nextafter(sum, rest * HUGE_VALL);
  return matrix_unit::rounded(sum, to, how);
}

SumModel::SumModel(const SumOrder& order, const Accumulator& accumulator, const Format& in, const Format& out)
    : order_(order),
      in_(range_of(in)),
      out_(range_of(out)),
      factors_(range_if_named(split(accumulator.factors, '.').front())),
      narrowing_(mode_named(split(accumulator.factors, '.').back())),
      promoted_(range_if_named(accumulator.promoted_to)),
      parts_(range_if_named(accumulator.parts)),
      is_unit_(accumulator.fraction_bits.has_value()),
      is_fused_(accumulator.fused.value_or(false)),
      fuses_first_(contains(accumulator.traits, traits::fuses_first)),
      has_narrow_products_(contains(accumulator.traits, traits::narrow_products)),
      rounds_twice_(contains(accumulator.traits, traits::rounds_twice)),
      flushes_operands_(contains(accumulator.traits, traits::flushes_operands)),
      flushes_sums_(contains(accumulator.traits, traits::flushes_sums)),
      adds_zero_(contains(accumulator.traits, traits::adds_zero)),
      sums_(order.steps.size()) {
  Range sum = range_named(accumulator.format);
  sum.precision =
      static_cast<int>(std::clamp<std::uint64_t>(accumulator.precision.value_or(sum.precision), 1, 64));
  unit_ = {
      .fraction_bits = static_cast<int>(std::min<std::uint64_t>(accumulator.fraction_bits.value_or(0), 52)),
      .input_emin = contains(accumulator.traits, traits::normalises_factors) ? matrix_unit::no_exponent
                                                                             : factors_.value_or(in_).emin,
      .sum = sum,
      .rounding = mode_named(accumulator.rounding),
      .cut = mode_named(accumulator.cut),
      .least_exponent = static_cast<int>(accumulator.least_exponent.value_or(matrix_unit::no_exponent)),
      .normalises_products = contains(accumulator.traits, traits::normalises_products),
      .saturates = contains(accumulator.traits, traits::saturates),
      .keeps_minus_zero = contains(accumulator.traits, traits::keeps_minus_zero)};
  for (const std::uint64_t precision : accumulator.precisions) formats_.push_back(range_with(precision, sum));
  formats_.resize(order.steps.size(), sum);
}

double SumModel::operand(double x) const {
  const long double own = flushes_operands_ ? flushed(x, in_) : x;
  return static_cast<double>(factors_ ? matrix_unit::rounded(own, *factors_, narrowing_) : own);
}

long double SumModel::plain_step(std::size_t index, std::span<const double> a,
                                 std::span<const double> b) const {
  const std::vector<SumOrder::Part>& step = order_.steps[index];
  const Range to = formats_[index];
  const auto is_product = [&](SumOrder::Part part) { return part < order_.terms && !b.empty(); };
  // The product of two doubles has more bits than the x87.
  const bool is_wide = in_.precision > 32 && to.precision == in_.precision && unit_.rounding == mode::rn;
  const auto value = [&](SumOrder::Part part, bool is_exact) -> long double {
    if (part >= order_.terms) return sums_[part - order_.terms];
    if (b.empty())
      return matrix_unit::rounded(operand(a[part]), rounds_twice_ ? x87_range : to, unit_.rounding);
    const long double product = is_wide ? operand(a[part]) * operand(b[part])
                                        : static_cast<long double>(operand(a[part])) * operand(b[part]);
    if (is_exact) return product;
    const long double own = matrix_unit::rounded(product, has_narrow_products_ ? in_ : to, unit_.rounding);
    return flushes_sums_ ? flushed(own, to) : own;
  };
  auto [last, other] = std::pair(step.at(1), step.at(0));
  if (is_product(other) && (fuses_first_ || !is_product(last))) std::swap(last, other);
  const bool joins_plus_zero = is_product(other) && !unit_.keeps_minus_zero && unit_.rounding != mode::rd &&
                               (operand(a[other]) == 0 || operand(b[other]) == 0) && value(other, true) == 0;
  const long double before = joins_plus_zero ? 0 : value(other, false);
  if (is_wide && is_fused_ && is_product(last))
    return std::fma(operand(a[last]), operand(b[last]), static_cast<double>(before));
  const long double added = value(last, is_fused_);
  if (!rounds_twice_) return rounded_sum(before, added, to, unit_.rounding);
  const Range wider =
      to.precision < formats::f32.precision() ? range_of(formats::f32) : range_of(formats::f64);
  return matrix_unit::rounded(rounded_sum(before, added, wider), to, unit_.rounding);
}

long double SumModel::unit_step(const std::vector<SumOrder::Part>& step, std::span<const double> a,
                                std::span<const double> b) {
  const auto sum_at = [&](SumOrder::Part part) { return sums_[part - order_.terms]; };
  if (promoted_ && step.size() == 2 && std::ranges::min(step) >= order_.terms) {
    const auto part_at = [&](SumOrder::Part part) {
      const bool is_units = std::ranges::min(order_.steps[part - order_.terms]) < order_.terms;
      return parts_ && is_units ? matrix_unit::rounded(sum_at(part), *parts_, mode::rn) : sum_at(part);
    };
    return rounded_sum(part_at(step[0]), part_at(step[1]), *promoted_);
  }
  terms_.clear();
  for (const SumOrder::Part part : step) {
    if (part >= order_.terms) {
      terms_.push_back(matrix_unit::number(static_cast<double>(sum_at(part)), unit_.sum.emin));
    } else {
      terms_.push_back(matrix_unit::product(unit_, operand(a[part]), b.empty() ? 1 : operand(b[part])));
    }
  }
  return matrix_unit::step(unit_, terms_.data(), static_cast<int>(terms_.size()));
}

double SumModel::operator()(std::span<const double> a, std::span<const double> b) {
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    sums_[i] = is_unit_ ? unit_step(order_.steps[i], a, b) : plain_step(i, a, b);
    if (flushes_sums_) sums_[i] = flushed(sums_[i], formats_[i]);
  }
  // A sum that starts from +0 turns a first term of -0 into +0. A fused product may still underflow to -0.
  const bool is_zero_positive = !unit_.keeps_minus_zero && unit_.rounding != mode::rd && !is_fused_;
  const long double sum = sums_.back() == 0 && (is_zero_positive || adds_zero_) ? 0 : sums_.back();
  const long double result = matrix_unit::rounded(sum, out_, mode::rn);
  return static_cast<double>(flushes_sums_ && out_.emin == unit_.sum.emin ? flushed(result, out_) : result);
}

}  // namespace lastbit
