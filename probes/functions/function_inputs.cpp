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

constexpr std::size_t comparison_samples = std::size_t{1} << 21U;
// MPFR takes some seconds over so many.
constexpr std::uint64_t most_for_mpfr = std::uint64_t{1} << 24U;

bool is_plain_float(const Format& format) {
  return format.has_nan() && format.has_zero() && format.padding == 0;
}

std::vector<Bits> edge_encodings(const Format& format) {
  std::set<Bits> values;
  for (int power = format.padding; power < format.width(); power += format.width() > 16 ? 3 : 1) {
    const Bits unit = Bits{1} << format.padding;
    for (const Bits near : {(Bits{1} << power) - unit, Bits{1} << power})
      values.insert({near, ~near & format.mask() & -unit});
  }
  values.insert({format.sign_bit(), largest(format).bits});
  return {values.begin(), values.end()};
}

// The NaNs have payloads that tell them apart.
std::vector<Bits> edge_values(const Format& format, bool is_short) {
  if (!is_plain_float(format)) return edge_encodings(format);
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

std::vector<Operands> edges_of(const Format& format, int arity, const Domain& domain) {
  std::array<std::vector<Bits>, 3> values{{{0}, {0}, {0}}};
  for (int i = 0; i < arity; ++i) {
    std::vector<Bits>& own = values.at(i) = edge_values(format, arity == 3);
    if (domain.empty()) continue;
    const ValueRange& range = domain[i];
    std::erase_if(own, [&](Bits bits) { return !range.holds(bits); });
    for (const Span span : range.spans()) {
      for (const Bits near : {span.first, span.first + (Bits{1} << format.padding),
                              span.last - (Bits{1} << format.padding), span.last}) {
        if (range.holds(near)) append_once(own, near);
      }
    }
    std::ranges::sort(own);
  }
  std::vector<Operands> rows;
  for (const Bits a : values[0]) {
    for (const Bits b : values[1]) {
      for (const Bits c : values[2]) rows.push_back({a, b, c});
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

  // For a function of which nothing is known: it may be arithmetic, or a cast to any format.
  Operands for_any_function() {
    if (!is_plain_float(format_)) {
      const auto draw = [&] {
        return ((next() >> below(64)) ^ -below(2)) & format_.mask() & (~Bits{0} << format_.padding);
      };
      return {draw(), draw(), draw()};
    }
    const Bits kind = below(4);
    if (kind == 0)
      return {nudged(number(between(-160, 160))), nudged(number(between(-30, 30))), number(between(-30, 30))};
    return kind == 1 ? hard() : random();
  }

  Bits next() { return kernels::random_bits(seed_, drawn_++); }

 private:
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

bool can_run_all(const FunctionRule& rule, const Domain& domain) {
  return size_of(domain, rule) <= most_for_mpfr || has_filter(rule);
}

// Whether the filter would leave too many of an expression's inputs to MPFR, as a sample shows.
bool is_mostly_doubtful(const FunctionRule& rule, const Domain& domain) {
  constexpr std::uint64_t samples = 1U << 13U;
  const FunctionInputs all(rule, "all", 0, domain);
  if (!rule.is_defined() || !has_filter(rule) || all.size() <= most_for_mpfr) return false;
  std::vector<Operands> inputs(samples);
  for (std::uint64_t i = 0; i < samples; ++i) inputs[i] = all[kernels::random_bits(0, i) % all.size()];
  const kernels::FilterProblem problem = FilterJob{rule}.problem();
  const std::uint64_t doubts = std::ranges::count_if(
      estimates_on_host(rule, inputs),
      [&](kernels::Estimate estimate) { return placed(problem, estimate, 0).is_doubtful; });
  return doubts * (all.size() / samples) > most_for_mpfr;
}

Strings sampled_sets(const FunctionRule& rule) {
  return rule.is_arithmetic() ? Strings{"edges", "hard", "random"} : Strings{"edges", "random"};
}

std::vector<Operands> samples_for(const Specification& specification, const std::string& name,
                                  std::uint64_t seed, const Domain& domain) {
  const int arity = operand_count(specification);
  const bool is_comparison = std::holds_alternative<ComparisonRule>(specification);
  const FunctionRule rule =
      is_comparison ? FunctionRule{find_swept_function(std::array{"neg", "add", "fma"}.at(arity - 1)),
                                   &input_format(specification)}
                    : std::get<FunctionRule>(specification);
  Drawer drawer(rule, seed);
  std::vector<Operands> rows(is_comparison ? comparison_samples
                                           : (rule.is_arithmetic() ? arithmetic_samples : function_samples));
  for (Operands& x : rows) {
    x = is_comparison ? drawer.for_any_function() : (name == "hard" ? drawer.hard() : drawer.random());
    std::array own{x.a, arity > 1 ? x.b : 0, arity > 2 ? x.c : 0};
    for (std::size_t i = 0; i < domain.size(); ++i) {
      if (!domain[i].holds(own.at(i))) own.at(i) = domain[i].drawn(drawer.next());
    }
    x = {own[0], own[1], own[2]};
  }
  return rows;
}

}  // namespace

Strings default_input_sets(const FunctionRule& rule, const Domain& domain) {
  return can_run_all(rule, domain) && !is_mostly_doubtful(rule, domain) ? Strings{"all"} : sampled_sets(rule);
}

Strings all_input_sets(const FunctionRule& rule, const Domain& domain) {
  return joined(can_run_all(rule, domain) ? Strings{"all"} : Strings{}, sampled_sets(rule));
}

std::string why_sampled(const FunctionRule& rule, const Domain& domain) {
  if (!rule.is_defined() || rule.function->arity * rule.format->width() != 32) return "";
  if (!can_run_all(rule, domain))
    return "Only MPFR can judge this expression, and it is too slow for every input; a --range of up to 2^24 "
           "inputs is tried whole.";
  return is_mostly_doubtful(rule, domain)
             ? "This expression cancels so much that most of the time would go to MPFR, so its inputs are "
               "sampled; to try "
               "every one, write it another way, give a --range, or wait for --inputs all."
             : "";
}

FunctionInputs::FunctionInputs(const Specification& rule, const std::string& name, std::uint64_t seed,
                               Domain domain)
    : format_(input_format(rule)),
      arity_(operand_count(rule)),
      domain_(std::move(domain)),
      size_(size_of(domain_, rule)) {
  if (name != "all") {
    listed_ = name == "edges" ? edges_of(format_, arity_, domain_) : samples_for(rule, name, seed, domain_);
    size_ = listed_.size();
    return;
  }
  for (int i = 0; i < arity_; ++i) {
    const std::vector<Span> spans =
        domain_.empty() ? std::vector{Span{0, format_.mask()}} : domain_[i].spans();
    const Bits first_size = ((spans.front().last - spans.front().first) >> format_.padding) + 1;
    axes_.at(i) = {{spans.front().first, spans.back().first},
                   first_size,
                   domain_.empty() ? first_size : domain_[i].size()};
  }
}

Operands FunctionInputs::operator[](std::uint64_t index) const {
  if (!listed_.empty()) return listed_[index];
  std::array<Bits, 3> x{};
  for (int i = arity_ - 1; i >= 0; --i) {
    const Axis& axis = axes_.at(i);
    const Bits place = i == 0 ? index : std::exchange(index, index / axis.size) % axis.size;
    x.at(i) = place < axis.first_size ? axis.starts[0] + (place << format_.padding)
                                      : axis.starts[1] + ((place - axis.first_size) << format_.padding);
  }
  return {x[0], x[1], x[2]};
}

std::uint64_t FunctionInputs::packed(std::uint64_t index) const {
  const auto [a, b, c] = (*this)[index];
  const Bits pair = arity_ > 1 ? (a << format_.width()) | b : a;
  return arity_ > 2 ? (pair << format_.width()) | c : pair;
}

std::uint64_t FunctionInputs::run_from(std::uint64_t index) const {
  if (!listed_.empty() || format_.padding != 0) return 1;
  const Axis& axis = axes_.at(arity_ - 1);
  const Bits place = index % axis.size;
  return (place < axis.first_size ? axis.first_size : axis.size) - place;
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
