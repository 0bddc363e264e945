#include "semantics/enclosure.h"

#include <algorithm>
#include <map>

#include "semantics/reference.h"
#include "support/errors.h"

namespace lastbit {
namespace {

using Known = std::optional<Enclosure>;
using Arguments = std::vector<const Enclosure*>;

constexpr std::array<mpfr_prec_t, 4> precisions{128, 384, 1280, 4096};
// A number that is still this close to zero at the last of those is taken to be zero.
constexpr mpfr_exp_t vanishing_exponent = -2600;

bool is_below(const Real& x, mpfr_exp_t exponent) {
  return mpfr_zero_p(x.get()) != 0 || (mpfr_regular_p(x.get()) != 0 && mpfr_get_exp(x.get()) <= exponent);
}

bool is_less(const Real& a, const Real& b) { return mpfr_less_p(a.get(), b.get()) != 0; }

bool are_identical(const Real& a, const Real& b) {
  if (mpfr_nan_p(a.get()) != 0) return mpfr_nan_p(b.get()) != 0;
  return mpfr_equal_p(a.get(), b.get()) != 0 && mpfr_signbit(a.get()) == mpfr_signbit(b.get());
}

Real real_of(double number) {
  Real x;
  mpfr_set_d(x.get(), number, MPFR_RNDN);
  return x;
}

Enclosure point_at(const Real& x) { return {x, x}; }

bool straddles_zero(const Enclosure& x) {
  return !x.is_point && mpfr_sgn(x.low.get()) < 0 && mpfr_sgn(x.high.get()) > 0;
}

// A number just inside one end, nearer to it than any other number of its precision.
Real inside(const Enclosure& x, bool is_high) {
  Real end = is_high ? x.high : x.low;
  if (x.is_point) return end;
  mpfr_prec_round(end.get(), std::max(mpfr_get_prec(x.low.get()), mpfr_get_prec(x.high.get())) + 8,
                  MPFR_RNDN);
  Real next = end;
  (is_high ? mpfr_nextbelow : mpfr_nextabove)(next.get());
  return mpfr_zero_p(next.get()) != 0 ? end : next;
}

// The functions that do not turn back, in any operand, on either side of zero.
bool is_monotone(const Function& function) {
  static const Strings turning =
      split_words("sin cos tan sinpi cospi tanpi tgamma lgamma j0 j1 y0 y1 fmod remainder");
  return !contains(turning, function.name);
}

// Their values at the ends of an interval that holds zero also bound them.
bool is_monotone_through_zero(const Function& function, std::size_t operand) {
  static const Strings names = split_words(
      "add sub mul neg fma exp exp2 exp10 expm1 exp2m1 exp10m1 log1p log2p1 log10p1 sin tan sinpi tanpi "
      "asin acos atan asinpi acospi atanpi sinh tanh asinh atanh erf erfc cbrt j1");
  return contains(names, function.name) || (function.name == "div" && operand == 0) ||
         (function.name == "pow" && operand == 1);
}

class Encloser {
 public:
  Encloser(const Terms& terms, std::span<const Real> operands, mpfr_prec_t precision, bool snaps)
      : terms_(terms), operands_(operands), precision_(precision), snaps_(snaps) {}

  const Known& of(int index) {
    if (const auto known = known_.find(index); known != known_.end()) return known->second;
    Known found = computed(terms_[index]);
    if (found && snaps_ && !found->is_point) snap(*found);
    return known_[index] = std::move(found);
  }

 private:
  Known computed(const Term& term) {
    if (term.arguments.empty())
      return point_at(term.operand < 0 ? real_of(term.number) : operands_[term.operand]);
    if (term.is("where")) {
      const Known& condition = of(term.arguments[0]);
      if (!condition || straddles_zero(*condition)) return std::nullopt;
      return of(term.arguments[condition->is_point && mpfr_zero_p(condition->low.get()) != 0 ? 2 : 1]);
    }
    Arguments x;
    for (const int argument : term.arguments) {
      const Known& own = of(argument);
      if (!own) return std::nullopt;
      x.push_back(&*own);
    }
    if (term.cast != nullptr) {
      const auto rounded = [&](bool is_high) {
        const Rounding mode = term.cast->is_integer() ? Rounding::toward_zero : Rounding::nearest_even;
        return decode(round_to(*term.cast, inside(*x[0], is_high), mode).value);
      };
      return are_identical(rounded(false), rounded(true)) ? Known(point_at(rounded(false))) : std::nullopt;
    }
    const Function& function = *term.function;
    if (std::ranges::all_of(x, &Enclosure::is_point))
      return at(function, {x[0]->low.get(), x[x.size() / 2]->low.get(), x.back()->low.get()});
    static const Strings steps = split_words("trunc floor ceil round roundeven rint nearbyint");
    static const Strings choices = split_words(
        "less less_equal greater greater_equal equal not_equal minimum maximum fmin fmax min max std::min "
        "std::max");
    if (contains(choices, function.name)) return chosen(function, *x[0], *x[1]);
    if (function.name == "copysign" && !x[1]->is_point) {
      if (straddles_zero(*x[1])) return std::nullopt;
      const Enclosure sign = point_at(inside(*x[1], false));
      return x[0]->is_point ? at(function, {x[0]->low.get(), sign.low.get()})
                            : between_ends(function, {x[0], &sign});
    }
    return contains(steps, function.name) ? if_constant(function, x) : between_ends(function, x);
  }

  // MPFR has no time for the sine of a number with a billion bits.
  [[nodiscard]] Known at(const Function& function, const RealOperands& x) const {
    if (mpfr_regular_p(x[0]) != 0 && mpfr_get_exp(x[0]) > 20'000 && !is_monotone(function))
      return std::nullopt;
    Real nearest(precision_);
    const int excess = function.compute(nearest.get(), x, MPFR_RNDN);
    Enclosure own{nearest, nearest, excess == 0};
    if (excess > 0) mpfr_nextbelow(own.low.get());
    if (excess < 0) mpfr_nextabove(own.high.get());
    return own;
  }

  // Its values at each combination of ends. Nothing if one is not known.
  [[nodiscard]] std::vector<Enclosure> at_corners(const Function& function, const Arguments& x,
                                                  bool is_inside) const {
    std::vector<Enclosure> all;
    for (unsigned corner = 0; corner < 1U << x.size(); ++corner) {
      std::vector<Real> ends;
      for (std::size_t i = 0; i < x.size(); ++i) {
        const bool is_high = (corner >> i & 1U) != 0;
        if (is_high && x[i]->is_point) break;
        Real& end =
            ends.emplace_back(is_inside ? inside(*x[i], is_high) : (is_high ? x[i]->high : x[i]->low));
        if (!x[i]->is_point && mpfr_zero_p(end.get()) != 0) mpfr_set_zero(end.get(), is_high ? -1 : 1);
      }
      if (ends.size() < x.size()) continue;
      Known own = at(function, {ends[0].get(), ends[ends.size() / 2].get(), ends.back().get()});
      if (!own) return {};
      all.push_back(std::move(*own));
    }
    return all;
  }

  [[nodiscard]] Known if_constant(const Function& function, const Arguments& x) const {
    const std::vector<Enclosure> all = at_corners(function, x, true);
    const auto is_first = [&](const Enclosure& own) {
      return own.is_point && are_identical(own.low, all[0].low);
    };
    return !all.empty() && std::ranges::all_of(all, is_first) ? Known(all[0]) : std::nullopt;
  }

  [[nodiscard]] Known between_ends(const Function& function, const Arguments& x) const {
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (straddles_zero(*x[i]) && !is_monotone_through_zero(function, i)) return std::nullopt;
    }
    if (function.name == "pow" && !x[1]->is_point && mpfr_sgn(inside(*x[0], false).get()) < 0 &&
        !is_narrow(*x[1]))
      return std::nullopt;
    const std::vector<Enclosure> all = at_corners(function, x, false);
    if (all.empty()) return std::nullopt;
    Enclosure hull{all[0].low, all[0].high, false};
    for (const Enclosure& own : all) {
      if (mpfr_nan_p(own.low.get()) != 0)
        return is_undefined_only_in_part(function, x) ? std::nullopt : if_constant(function, x);
      if (is_less(own.low, hull.low)) hull.low = own.low;
      if (is_less(hull.high, own.high)) hull.high = own.high;
    }
    if (!is_less(hull.low, hull.high)) return if_constant(function, x);
    const bool is_near_zero = x.size() == 1 && is_below(x[0]->low, -2) && is_below(x[0]->high, -2);
    return is_monotone(function) || is_near_zero ? Known(hull) : widened(function, x, hull);
  }

  // A negative number has a power for each whole exponent, and asin has a domain between two NaNs.
  static bool is_undefined_only_in_part(const Function& function, const Arguments& x) {
    if (x.size() == 1) return straddles_zero(*x[0]);
    if (function.name != "pow" || x[1]->is_point || mpfr_nan_p(x[0]->low.get()) != 0) return false;
    Real whole = inside(*x[1], true);
    mpfr_floor(whole.get(), whole.get());
    return is_less(x[1]->low, whole);
  }

  static bool is_narrow(const Enclosure& x) {
    Real width;
    mpfr_sub(width.get(), x.high.get(), x.low.get(), MPFR_RNDU);
    return x.is_point || is_below(width, -40);
  }

  // Over so short an interval it is a parabola, a jump or a pole. If its middle lies between its ends, it is
  // no pole, and any turn is no further outside them than they are apart.
  [[nodiscard]] Known widened(const Function& function, const Arguments& x, Enclosure hull) const {
    std::vector<Real> middle;
    for (const Enclosure* own : x) {
      if (!is_narrow(*own)) return std::nullopt;
      Real& sum = middle.emplace_back(precision_ + 8);
      mpfr_add(sum.get(), own->low.get(), own->high.get(), MPFR_RNDN);
      mpfr_div_2si(sum.get(), sum.get(), 1, MPFR_RNDN);
    }
    const Known inner = at(function, {middle[0].get(), middle.back().get()});
    if (!inner || is_less(inner->low, hull.low) || is_less(hull.high, inner->high)) return std::nullopt;
    Real width;
    mpfr_sub(width.get(), hull.high.get(), hull.low.get(), MPFR_RNDU);
    mpfr_sub(hull.low.get(), hull.low.get(), width.get(), MPFR_RNDD);
    mpfr_add(hull.high.get(), hull.high.get(), width.get(), MPFR_RNDU);
    return hull;
  }

  // A comparison, a min or a max does to the two what it does to any numbers in the same order.
  [[nodiscard]] Known chosen(const Function& function, const Enclosure& a, const Enclosure& b) const {
    const bool is_first = mpfr_lessequal_p(a.high.get(), b.low.get()) != 0;
    if (!is_first && mpfr_greater_p(b.high.get(), a.low.get()) != 0) return std::nullopt;
    const auto stand_in = [](const Enclosure& own, bool is_lower) {
      return mpfr_nan_p(own.low.get()) != 0 ? Real() : real_of(is_lower ? 2 : 3);
    };
    const Real first = stand_in(a, is_first);
    const Real second = stand_in(b, !is_first);
    Known result = at(function, {first.get(), second.get()});
    if (result && are_identical(result->low, first)) return a;
    return result && are_identical(result->low, second) ? b : result;
  }

  // No precision shows that sqrt(x)*sqrt(x) is x. An interval that still holds a short number is that number.
  void snap(Enclosure& x) const {
    if (straddles_zero(x) && is_below(x.low, vanishing_exponent) && is_below(x.high, vanishing_exponent)) {
      x = point_at(real_of(0));
      return;
    }
    Real low(precision_ / 4);
    Real high(precision_ / 4);
    mpfr_set(low.get(), x.low.get(), MPFR_RNDN);
    mpfr_set(high.get(), x.high.get(), MPFR_RNDN);
    if (are_identical(low, high) && is_less(x.low, low) && is_less(low, x.high)) x = point_at(low);
  }

  const Terms& terms_;
  std::span<const Real> operands_;
  mpfr_prec_t precision_;
  bool snaps_;
  std::map<int, Known> known_;
};

Real rounded_to_odd(const Real& x, const Format& format) {
  Real out(format.precision() + 40);
  make_odd(out, mpfr_set(out.get(), x.get(), MPFR_RNDZ));
  if (mpfr_regular_p(out.get()) == 0) return out;
  const mpfr_exp_t exponent =
      std::clamp<mpfr_exp_t>(mpfr_get_exp(out.get()), format.least_exponent() - 60, format.emax() + 60);
  if (exponent != mpfr_get_exp(out.get()))
    mpfr_set_si_2exp(out.get(), mpfr_sgn(out.get()), exponent - 1, MPFR_RNDN);
  return out;
}

}  // namespace

std::optional<Enclosure> enclose(const Terms& terms, int index, std::span<const Real> operands,
                                 mpfr_prec_t precision) {
  return Encloser(terms, operands, precision, false).of(index);
}

Real exact_value(const Definition& definition, std::span<const Real> operands, const Format& format) {
  for (std::size_t attempt = 0; attempt <= precisions.size(); ++attempt) {
    Encloser encloser(definition.terms, operands, precisions.at(std::min(attempt, precisions.size() - 1)),
                      attempt == precisions.size());
    const Known& found = encloser.of(definition.result);
    if (!found) continue;
    Real low = rounded_to_odd(inside(*found, false), format);
    if (are_identical(low, rounded_to_odd(inside(*found, true), format))) return low;
  }
  Strings values;
  for (std::size_t i = 0; i < operands.size(); ++i)
    values.push_back(
        fmt::format("{} = {}", definition.operands.at(i), mpfr_get_d(operands[i].get(), MPFR_RNDN)));
  throw Undecided(
      "MPFR cannot find the expression's value at {}, where its parts overflow or cancel beyond {} bits; "
      "write it "
      "another way, or leave such inputs out with --range",
      join(values, ", "), precisions.back());
}

}  // namespace lastbit
