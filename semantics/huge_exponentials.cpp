// Writes each term as a factor times exp(c1*u1 + c2*u2 + ...), in which the exponents of a quotient cancel
// as symbols. A sum takes the larger exponent of its two sides, and so has two cases.
#include <cmath>
#include <map>

#include "semantics/definition.h"

namespace lastbit {
namespace {

// The multiple of each term.
using Exponent = std::map<int, double>;

struct Scaled {
  std::vector<int> conditions;  // The first case whose conditions all hold is the one that applies.
  int factor = 0;
  Exponent exponent;
};
using Cases = std::vector<Scaled>;

class Rescaler {
 public:
  explicit Rescaler(Terms& terms) : terms_(terms) {}

  int rescaled(int root) {
    const int result = value_of(root);
    if (!helps_ || is_spoiled_) return root;
    // Ordinary operands, infinities and NaNs go by the expression as it is written.
    Exponent sizes;
    for (const auto& [term, times] : seen_) sizes[terms_.call("abs", {term})] += times;
    const int size = sum_of(sizes);
    const int if_large =
        terms_.call("where", {terms_.call("less", {size, terms_.number(INFINITY)}), result, root});
    return terms_.call("where", {terms_.call("greater", {size, terms_.number(64)}), if_large, root});
  }

 private:
  static constexpr std::size_t most_cases = 16;
  static constexpr int most_terms = 2048;

  Exponent combined(Exponent sum, const Exponent& more, double times) {
    for (const auto& [term, own] : more) {
      const double before = sum[term];
      const double after = sum[term] += own * times;
      is_spoiled_ = is_spoiled_ || after - before != own * times || after - (own * times) != before;
      if (after == 0) sum.erase(term);
    }
    return sum;
  }

  int sum_of(const Exponent& exponent) {
    int sum = -1;
    for (const auto& [term, times] : exponent) {
      const int part = terms_.call("mul", {terms_.number(times), term});
      sum = sum < 0 ? part : terms_.call("add", {sum, part});
    }
    return sum < 0 ? terms_.number(0) : sum;
  }

  int product_of(int factor, const Exponent& exponent) {
    if (exponent.empty()) return factor;
    const int power = terms_.call("exp", {sum_of(exponent)});
    return factor == terms_.number(1) ? power : terms_.call("mul", {factor, power});
  }

  int value_of(int index) {
    const Cases cases = cases_of(index);
    int value = product_of(cases.back().factor, cases.back().exponent);
    for (auto own = cases.rbegin() + 1; own != cases.rend(); ++own) {
      int chosen = product_of(own->factor, own->exponent);
      for (const int condition : own->conditions) chosen = terms_.call("where", {condition, chosen, value});
      value = chosen;
    }
    return value;
  }

  // The term as a number times another term.
  std::pair<double, int> split(int index) {
    const Term term = terms_[index];
    if (term.is_number()) return {term.number, terms_.number(1)};
    if (term.is("neg")) {
      const auto [times, rest] = split(term.arguments[0]);
      return {-times, rest};
    }
    if (!term.is("mul")) return {1, value_of(index)};
    const auto [first, one] = split(term.arguments[0]);
    const auto [second, other] = split(term.arguments[1]);
    is_spoiled_ = is_spoiled_ || std::fma(first, second, -(first * second)) != 0;
    const int unit = terms_.number(1);
    return {first * second, one == unit ? other : (other == unit ? one : terms_.call("mul", {one, other}))};
  }

  Cases exponential(int argument, double sign = 1) {
    const auto [times, rest] = split(argument);
    seen_[rest] = std::max(seen_[rest], std::abs(times));
    return {{{}, terms_.number(1), {{rest, sign * times}}}};
  }

  Cases arithmetic(std::string_view name, const Cases& left, const Cases& right) {
    Cases all;
    for (const Scaled& a : left) {
      for (const Scaled& b : right) {
        std::vector<int> conditions = a.conditions;
        append(conditions, b.conditions);
        const Exponent gap = combined(a.exponent, b.exponent, -1);
        helps_ = helps_ || (!a.exponent.empty() && !b.exponent.empty());
        if (name == "mul" || name == "div" || gap.empty()) {
          all.push_back(
              {conditions, terms_.call(name, {a.factor, b.factor}),
               name == "mul" ? combined(a.exponent, b.exponent, 1) : (name == "div" ? gap : a.exponent)});
          continue;
        }
        all.push_back({conditions, terms_.call(name, {a.factor, product_of(b.factor, combined({}, gap, -1))}),
                       a.exponent});
        all.back().conditions.push_back(terms_.call("greater", {sum_of(gap), terms_.number(0)}));
        all.push_back({conditions, terms_.call(name, {product_of(a.factor, gap), b.factor}), b.exponent});
      }
    }
    is_spoiled_ = is_spoiled_ || all.size() > most_cases;
    return all;
  }

  Cases logarithm(std::string_view name, Cases cases) {
    for (Scaled& own : cases) {
      own.factor = terms_.call(name, {own.factor});
      if (own.exponent.empty()) continue;
      helps_ = true;
      int rest = sum_of(std::exchange(own.exponent, {}));
      if (name != "log")
        rest = terms_.call("div", {rest, terms_.call("log", {terms_.number(name == "log2" ? 2 : 10)})});
      own.factor = terms_.call("add", {own.factor, rest});
    }
    return cases;
  }

  Cases found_for(int index) {
    Term term = terms_[index];
    if (term.is_constant || term.arguments.empty() || is_spoiled_) return {{{}, index}};
    const int first = term.arguments[0];
    const std::string_view name = term.function == nullptr ? "" : term.function->name;
    const Cases one{{{}, terms_.number(1)}};
    if (name == "exp") return exponential(first);
    if (name == "exp2")
      return exponential(terms_.call("mul", {first, terms_.call("log", {terms_.number(2)})}));
    if (name == "expm1") return arithmetic("sub", exponential(first), one);
    if (name == "sinh" || name == "cosh")
      return arithmetic(
          "mul", arithmetic(name == "sinh" ? "sub" : "add", exponential(first), exponential(first, -1)),
          {{{}, terms_.number(0.5)}});
    if (name == "add" || name == "sub" || name == "mul" || name == "div")
      return arithmetic(name, cases_of(first), cases_of(term.arguments[1]));
    if (name == "neg") return arithmetic("mul", cases_of(first), {{{}, terms_.number(-1)}});
    if (name == "log" || name == "log2" || name == "log10") return logarithm(name, cases_of(first));
    if (name == "log1p") return logarithm("log", arithmetic("add", cases_of(first), one));
    for (int& argument : term.arguments) argument = value_of(argument);
    return {{{}, terms_.add(term)}};
  }

  Cases cases_of(int index) {
    if (const auto known = cases_.find(index); known != cases_.end()) return known->second;
    Cases found = found_for(index);
    is_spoiled_ = is_spoiled_ || terms_.size() > most_terms;
    if (is_spoiled_) found.resize(1);
    return cases_[index] = found;
  }

  Terms& terms_;
  std::map<int, Cases> cases_;
  Exponent seen_;  // The largest multiple of each.
  bool helps_ = false;
  bool is_spoiled_ = false;  // A multiple is no double, or there are too many cases.
};

}  // namespace

int without_huge_exponentials(Terms& terms, int root) { return Rescaler(terms).rescaled(root); }

}  // namespace lastbit
