#include "probes/functions/function_inputs.h"

#include <algorithm>
#include <array>
#include <set>

#include "probes/functions/filters.h"

namespace lastbit {
namespace {

using Bits = std::uint64_t;
using kernels::Operands;

constexpr std::size_t arithmetic_samples = std::size_t{1} << 19U;
constexpr std::size_t function_samples = std::size_t{1} << 17U;

// The NaNs have payloads that tell them apart.
std::vector<Bits> edge_values(const Format& format, bool is_short) {
  const Bits normal = Bits{1} << format.fraction_bits;
  const Bits unit = one(format).bits;
  const Bits most = largest(format).bits;
  std::set<Bits> values{0,    1,        normal - 1,          normal,        unit - 1,
                        unit, unit + 1, unit + (normal / 2), unit + normal, most};
  if (!is_short)
    values.insert(
        {2, normal / 2, normal + 1, unit - normal, unit + normal + (normal / 2), most - 1, most - normal});
  if (format.has_infinity())
    values.insert(
        {most + 1, most + 2, quiet_nan(format).bits, quiet_nan(format).bits | (format.quiet_bit() / 2)});
  values.insert(quiet_nan(format).bits);
  for (const Bits value : std::set(values)) values.insert(value ^ format.sign_bit());
  return {values.begin(), values.end()};
}

std::vector<Operands> edges_of(const FunctionRule& rule) {
  const int arity = rule.function->arity;
  const std::vector<Bits> values = edge_values(*rule.format, arity == 3);
  const std::vector<Bits> absent{0};
  std::vector<Operands> rows;
  for (const Bits a : values) {
    for (const Bits b : arity > 1 ? values : absent) {
      for (const Bits c : arity > 2 ? values : absent) rows.push_back({a, b, c});
    }
  }
  return rows;
}

class Drawer {
 public:
  Drawer(const FunctionRule& rule, std::uint64_t seed) : rule_(rule), format_(*rule.format), seed_(seed) {}

  // A quarter are any encodings. The rest are of the sizes at which functions neither vanish nor overflow.
  Operands random() {
    if (below(4) == 0) return {next() & format_.mask(), next() & format_.mask(), next() & format_.mask()};
    const int reach = below(2) == 0 ? 3 : 10;
    const auto draw = [&] { return number(between(-reach, reach), true); };
    const Operands x{draw(), draw(), draw()};
    return {rule_.is("pow") && below(8) != 0 ? x.a & ~format_.sign_bit() : x.a, x.b, x.c};
  }

  // The result lands near one, in the subnormals or at the edge of overflow, often on a tie or beside one.
  Operands hard() {
    const int p = format_.precision();
    const std::array goals{between(-4, 4), between(format_.emin() - p - 1, format_.emin() + 1),
                           between(format_.emax() - 1, format_.emax() + 1)};
    const int goal = goals.at(below(3));
    if (rule_.function->arity == 1) {
      const Bits root = number(goal / 2);
      return {nudged(below(2) == 0 ? number(goal) : result("mul", root, root + below(2))) &
              ~(rule_.is("sqrt") ? format_.sign_bit() : 0)};
    }
    if (rule_.is("add") || rule_.is("sub")) {
      const Bits a = number(goal);
      return {a, below(4) == 0 ? nudged(a ^ (below(2) * format_.sign_bit()))
                               : number(goal - between(-p - 2, p + 2))};
    }
    const int part = between(std::max(format_.emin(), goal - format_.emax()),
                             std::min(format_.emax(), goal - format_.emin()));
    const Bits a = number(part);
    const Bits b = number(goal - part);
    if (rule_.is("div")) {
      const Bits divisor = number(-part);
      return {below(2) == 0 ? b : nudged(result("mul", number(goal), divisor)), divisor};
    }
    if (rule_.is("mul")) return {a, below(4) == 0 ? nudged(result("div", number(goal), a)) : b};
    // Cancellation lays bare the low half of the product, and a far smaller addend breaks a tie in it.
    const Bits c = below(3) == 0 ? nudged(result("mul", a, b) ^ format_.sign_bit())
                                 : number(goal + between((-3 * p) - 2, p + 2));
    return {a, b, c};
  }

 private:
  Bits next() { return kernels::random_bits(seed_, drawn_++); }
  Bits below(Bits limit) { return next() % limit; }
  int between(int least, int most) { return least + static_cast<int>(below(std::max(most - least, 0) + 1)); }
  Bits nudged(Bits bits) { return (bits + below(5) - 2) & format_.mask(); }

  // A fraction with few bits, or with long runs of them, or any.
  Bits pattern() {
    const Bits one_bit = Bits{1} << below(format_.fraction_bits + 1);
    const Bits other_bit = Bits{1} << below(format_.fraction_bits + 1);
    const Bits any = next();
    return std::array{one_bit | other_bit, one_bit - other_bit, any & -one_bit, (any & -one_bit) - 1, any}.at(
        below(5));
  }

  // With either sign. Below the normal range it loses its last bits.
  Bits number(int exponent, bool is_any = false) {
    const Bits fraction = is_any ? next() : pattern();
    const Bits normal = Bits{1} << format_.fraction_bits;
    const int lost = std::clamp(format_.emin() - exponent, 0, format_.fraction_bits);
    const Bits significand = (normal | (fraction % normal)) >> lost;
    const auto binades =
        static_cast<Bits>(std::clamp(exponent, format_.emin(), format_.emax()) - format_.emin());
    return ((binades * normal) + significand) | (below(2) * format_.sign_bit());
  }

  [[nodiscard]] Bits result(const char* name, Bits a, Bits b) const {
    return evaluate({find_swept_function(name), &format_},
                    std::array{Value{&format_, a}, Value{&format_, b & format_.mask()}})
        .bits;
  }

  const FunctionRule& rule_;
  const Format& format_;
  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
};

bool can_run_all(const FunctionRule& rule) {
  return rule.function->arity * rule.format->width() <= 24 || has_filter(rule);
}

Strings sampled_sets(const FunctionRule& rule) {
  return rule.is_arithmetic() ? Strings{"edges", "hard", "random"} : Strings{"edges", "random"};
}

}  // namespace

Strings default_input_sets(const FunctionRule& rule) {
  return can_run_all(rule) ? Strings{"all"} : sampled_sets(rule);
}

Strings all_input_sets(const FunctionRule& rule) {
  return joined(can_run_all(rule) ? Strings{"all"} : Strings{}, sampled_sets(rule));
}

FunctionInputs::FunctionInputs(const FunctionRule& rule, const std::string& name, std::uint64_t seed)
    : width_(rule.format->width()), arity_(rule.function->arity) {
  if (name == "edges") listed_ = edges_of(rule);
  if (name == "edges" || name == "all") return;
  Drawer drawer(rule, seed);
  listed_.resize(rule.is_arithmetic() ? arithmetic_samples : function_samples);
  for (Operands& x : listed_) {
    x = name == "hard" ? drawer.hard() : drawer.random();
    x = {x.a, arity_ > 1 ? x.b : 0, arity_ > 2 ? x.c : 0};
  }
}

Operands FunctionInputs::operator[](std::uint64_t index) const {
  if (!listed_.empty()) return listed_[index];
  const auto operand = [&](int which) {
    return which < arity_ ? index >> (width_ * (arity_ - 1 - which)) & ((Bits{1} << width_) - 1) : 0;
  };
  return {operand(0), operand(1), operand(2)};
}

std::vector<Operands> FunctionInputs::part(std::uint64_t first, std::uint64_t count) const {
  std::vector<Operands> rows(std::min(count, size() - first));
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = (*this)[first + i];
  return rows;
}

std::vector<std::uint64_t> special_values(const Format& format) {
  std::set<Bits> values{quiet_nan(format).bits};
  for (const bool negative : {false, true}) {
    const Bits sign = negative ? format.sign_bit() : 0;
    values.insert(
        {zero(format, negative).bits, sign | 1U, sign | one(format).bits, largest(format, negative).bits});
    if (format.has_infinity()) values.insert(infinity(format, negative).bits);
  }
  return {values.begin(), values.end()};
}

}  // namespace lastbit
