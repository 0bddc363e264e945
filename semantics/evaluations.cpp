#include "semantics/evaluations.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <utility>

#include "semantics/reference.h"

namespace lastbit {
namespace {

using List = std::vector<Evaluation>;

constexpr std::size_t most_for_a_part = 400;
constexpr std::size_t longest_reordered_chain = 8;
constexpr int operations_a_pass = 25000;

auto complexity(const Evaluation& e) { return std::tuple(e.taken.list().size(), e.taken, e.changes); }

void sort_by_complexity(List& list) {
  std::ranges::stable_sort(
      list, [](const Evaluation& a, const Evaluation& b) { return complexity(a) < complexity(b); });
}

// The product inside any negations, if it may be fused into a sum of this type.
const Node* fusable_product(const Expression& term, const Format& type, bool& negated) {
  const Node* node = term.get();
  for (; node->op == Op::negate; node = node->operands[0].get()) negated = !negated;
  return node->op == Op::multiply && !node->pinned && *node->type == type && !type.is_integer() ? node
                                                                                                : nullptr;
}

// "sum(x)[last to first]"
std::string noted(const Node& sum, const std::string& words) {
  return fmt::format("{}[{}]", sum.text.ends_with(')') ? sum.text : fmt::format("({})", trim(sum.text)),
                     words);
}

// Lists the evaluations that a compiler could choose, given one set of permitted departures from the source.
class Search {
 public:
  explicit Search(Liberties allowed) : allowed_(allowed), flush_(allowed.has(Liberty::flush)) {}

  List of(const Expression& expression) {
    const Node& node = *expression;
    if (node.operands.empty()) return {{expression}};
    if (!node.pinned && node.op >= Op::add && node.op <= Op::divide) return of_chain(node);
    if (node.op == Op::sum) return of_long_sum(node);
    // Here each partial evaluation holds its operands so far.
    std::vector<std::pair<std::vector<Expression>, Evaluation>> partial(1);
    for (const Expression& operand : node.operands) {
      auto before = std::exchange(partial, {});
      for (const Evaluation& choice : of(operand)) {
        for (const auto& [operands, so_far] : before) {
          if (partial.size() >= 4 * most_for_a_part) {
            cut = true;
            break;
          }
          partial.emplace_back(operands, merged(so_far, choice));
          partial.back().first.push_back(choice.tree);
        }
      }
    }
    List list;
    for (auto& [operands, evaluation] : partial) {
      if (!list.empty() && exhausted()) break;
      evaluation.tree = rebuilt(node, operands, flush_);
      list.push_back(evaluation);
      const bool skips_float = node.op == Op::cast && !node.type->is_integer() &&
                               node.type->precision() < formats::f32.precision() &&
                               operands[0]->type->precision() > formats::f32.precision();
      if (skips_float)
        list.push_back(taking(evaluation, Liberty::double_rounding,
                              rebuilt(node, {make(Op::cast, formats::f32, operands)}, flush_)));
      if (node.op == Op::call && node.function->may_be_approximate) {
        add_neighbours(list, evaluation, Liberty::approximate_function, function_steps);
      }
    }
    return bounded(std::move(list));
  }

  bool cut = false;

 private:
  struct Term {
    Expression expression;
    bool inverted;  // Subtracted, or divided by.
  };
  // A run of sums, or of products, of one type. Each part of it is a range or a set of its terms.
  struct Chain {
    const Format* type;
    bool is_sum;
    std::vector<Term> terms;
    std::set<std::pair<unsigned, unsigned>> written;  // The two sets of terms that each operator joins.
  };

  bool exhausted() {
    cut = cut || --budget_ < 0;
    return budget_ < 0;
  }

  static Evaluation merged(const Evaluation& a, const Evaluation& b) {
    Evaluation both{nullptr, a.taken, a.changes + b.changes};
    both.taken |= b.taken;
    return both;
  }

  static Evaluation taking(Evaluation evaluation, Liberty liberty, Expression tree) {
    evaluation.tree = std::move(tree);
    evaluation.taken |= {liberty};
    ++evaluation.changes;
    return evaluation;
  }

  [[nodiscard]] Expression make(Op op, const Format& type, std::vector<Expression> operands) const {
    if (op == Op::negate && operands[0]->op == Op::negate) return operands[0]->operands[0];
    return make_node({.op = op, .type = &type, .operands = std::move(operands)}, flush_);
  }

  // Past the bound, keeps the simplest evaluation for each value, since the rest lead to no new results.
  List bounded(List list) {
    if (list.size() <= most_for_a_part) return list;
    cut = true;
    sort_by_complexity(list);
    std::set<double> seen;
    std::erase_if(list, [&](const Evaluation& e) {
      const double value = mpfr_get_d(e.tree->value.get(), MPFR_RNDN);
      return e.tree->op != Op::multiply && !std::isnan(value) && !seen.insert(value).second;
    });
    if (list.size() > most_for_a_part) list.resize(most_for_a_part);
    return list;
  }

  void add_neighbours(List& list, const Evaluation& exact, Liberty liberty, int steps) {
    const Format& type = *exact.tree->type;
    if (!allowed_.has(liberty) || type.is_integer() || type == long_double ||
        mpfr_number_p(exact.tree->value.get()) == 0)
      return;
    for (int step = -1; step >= -steps; step = step < 0 ? -step : -step - 1) {
      list.push_back(taking(exact, liberty,
                            make_node({.type = &type,
                                       .text = fmt::format("approx({}, {:+})", to_text(exact.tree), step),
                                       .value = decode(stepped(value_of(exact.tree), step))})));
    }
  }

  // Returns the set of terms under the node. Without `deep`, takes only the top operator.
  static unsigned flatten(Chain& chain, const Node& node, bool inverted, bool deep) {
    std::array<unsigned, 2> sides{};
    for (std::size_t side = 0; side < 2; ++side) {
      const Expression& operand = node.operands[side];
      const bool flipped = inverted != (side == 1 && (node.op == Op::subtract || node.op == Op::divide));
      const bool same_kind = chain.is_sum ? operand->op == Op::add || operand->op == Op::subtract
                                          : operand->op == Op::multiply || operand->op == Op::divide;
      if (deep && same_kind && !operand->pinned && *operand->type == *chain.type) {
        sides.at(side) = flatten(chain, *operand, flipped, deep);
      } else {
        sides.at(side) = 1U << (chain.terms.size() % 32);
        chain.terms.push_back({operand, flipped});
      }
    }
    chain.written.emplace(sides[0], sides[1]);
    return sides[0] | sides[1];
  }

  List of_chain(const Node& node) {
    Chain chain{node.type, node.op == Op::add || node.op == Op::subtract};
    flatten(chain, node, false, allowed_.has(Liberty::reassociation) && !node.type->is_integer());
    List in_usual_orders;
    if (chain.terms.size() > longest_reordered_chain) {
      cut = true;
      if (chain.is_sum) in_usual_orders = of_long_chain(node, chain);
      chain = {chain.type, chain.is_sum};
      flatten(chain, node, false, false);
    }
    // A set's evaluations are relative to the sign of its first term.
    std::vector<List> parts(1U << chain.terms.size());
    for (unsigned set = 1; set < parts.size(); ++set) {
      const unsigned first = set & -set;
      if (set == first) {
        parts[set] = of(chain.terms[static_cast<unsigned>(std::countr_zero(set))].expression);
        continue;
      }
      for (const auto& [left, right] : chain.written) {
        if ((left | right) == set) join_parts(chain, parts, left, right);
      }
      for (unsigned right = set - first; right != 0; right = (right - 1) & (set - first)) {
        if (!chain.written.contains({set - right, right})) join_parts(chain, parts, set - right, right);
      }
      parts[set] = bounded(std::move(parts[set]));
    }
    append(in_usual_orders, parts.back());
    return in_usual_orders;
  }

  // The terms are taken as written.
  [[nodiscard]] List of_long_sum(const Node& written) const {
    Node node = written;
    for (Expression& term : node.operands) term = flush_ ? with_flushing(term) : term;
    const bool has_products =
        !allowed_.has(Liberty::wider) && !node.type->is_integer() &&
        std::ranges::any_of(node.operands, [](const Expression& e) { return e->op == Op::multiply; });
    const auto terms = static_cast<std::uint32_t>(node.operands.size());
    List list;
    for (NamedOrder& named : allowed_.has(Liberty::reassociation) && !flush_
                                 ? usual_orders(terms)
                                 : std::vector{first_to_last(terms)}) {
      const bool is_reordered = !list.empty();
      node.order = std::make_shared<SumOrder>(std::move(named.order));
      for (const Fusing fusing : {Fusing::none, Fusing::later, Fusing::earlier}) {
        if (fusing != Fusing::none && (!has_products || (is_reordered && fusing == Fusing::earlier)))
          continue;
        Strings ways;
        Evaluation evaluation;
        const auto take = [&](Liberty liberty, const std::string& words) {
          evaluation = taking(evaluation, liberty, nullptr);
          ways.push_back(words);
        };
        if (is_reordered) take(Liberty::reassociation, named.words);
        if (fusing != Fusing::none)
          take(Liberty::contraction,
               fusing == Fusing::later ? "with FMAs" : "with FMAs, the first product too");
        node.fusing = fusing;
        node.text = ways.empty() ? written.text : noted(written, join(ways, ", "));
        evaluation.tree = make_node(node, flush_);
        list.push_back(evaluation);
      }
    }
    return list;
  }

  // Too long for every order to be tried.
  [[nodiscard]] List of_long_chain(const Node& node, const Chain& chain) const {
    Node sum{.op = Op::sum, .type = node.type, .text = to_text(std::make_shared<const Node>(node)) + " "};
    for (const auto& [term, inverted] : chain.terms)
      sum.operands.push_back(inverted ? make(Op::negate, *term->type, {term}) : term);
    List list = of_long_sum(sum);
    std::erase_if(list, [](const Evaluation& e) { return !e.taken.has(Liberty::reassociation); });
    return list;
  }

  static Expression with_flushing(const Expression& expression) {
    std::vector<Expression> operands;
    for (const Expression& operand : expression->operands) operands.push_back(with_flushing(operand));
    return rebuilt(*expression, operands, true);
  }

  void join_parts(const Chain& chain, std::vector<List>& parts, unsigned left, unsigned right) {
    const auto inverted = [&](unsigned set) {
      return chain.terms[static_cast<unsigned>(std::countr_zero(set))].inverted;
    };
    const bool invert = inverted(left) != inverted(right);
    List& list = parts[left | right];
    // Each split gets its share, so that the first does not use up the search.
    const std::size_t limit =
        list.size() + (4 * most_for_a_part >> (chain.terms.size() > 5 ? chain.terms.size() - 2 : 0));
    for (const Evaluation& a : parts[left]) {
      for (const Evaluation& b : parts[right]) {
        if (list.size() >= limit || (!list.empty() && exhausted())) {
          cut = true;
          return;
        }
        Evaluation both = merged(a, b);
        if (!chain.written.contains({left, right})) both = taking(both, Liberty::reassociation, nullptr);
        if (chain.is_sum) {
          add_sums(list, both, *chain.type, a.tree, b.tree, invert);
        } else {
          add_products(list, both, *chain.type, a.tree, b.tree, invert);
        }
      }
    }
  }

  void add_sums(List& list, Evaluation base, const Format& type, const Expression& a, const Expression& b,
                bool subtract) {
    base.tree = make(subtract ? Op::subtract : Op::add, type, {a, b});
    list.push_back(base);
    const auto fuse = [&](const Expression& term, bool negate_term, const Expression& other,
                          bool negate_other) {
      const Node* product = fusable_product(term, type, negate_term);
      // A wider format holds the product exactly, or (the x87) has no fma.
      if (product == nullptr || allowed_.has(Liberty::wider) || type == long_double) return;
      const Expression& factor = product->operands[0];
      list.push_back(
          taking(base, Liberty::contraction,
                 make(Op::fma, type,
                      {negate_term ? make(Op::negate, *factor->type, {factor}) : factor, product->operands[1],
                       negate_other ? make(Op::negate, *other->type, {other}) : other})));
    };
    fuse(a, false, b, subtract);
    fuse(b, subtract, a, false);
  }

  void add_products(List& list, Evaluation base, const Format& type, const Expression& a, const Expression& b,
                    bool divide) {
    base.tree = make(divide ? Op::divide : Op::multiply, type, {a, b});
    list.push_back(base);
    if (!divide || type.is_integer()) return;
    if (type.precision() <= formats::f32.precision())
      add_neighbours(list, base, Liberty::approximate_division, division_steps);
    if (a->op == Op::literal && mpfr_cmp_ui(a->value.get(), 1) == 0) return;
    const Expression unit = make_node({.type = &type, .text = "1", .value = decode(one(formats::f32))});
    list.push_back(
        taking(base, Liberty::reciprocal, make(Op::multiply, type, {a, make(Op::divide, type, {unit, b})})));
  }

  Liberties allowed_;
  bool flush_;
  int budget_ = operations_a_pass;
};

const Format* wider_than(const Format& type) {
  if (type.is_integer() || type == long_double) return &type;
  if (type == formats::f64) return &long_double;
  return type == formats::f32 ? &formats::f64 : &formats::f32;
}

Expression cast(const Expression& operand, const Format& type) {
  return *operand->type == type ? operand : make_node({.op = Op::cast, .type = &type, .operands = {operand}});
}

// The operators work in the next wider format, as under FLT_EVAL_METHOD. Casts and calls still round.
Expression widened(const Expression& expression, bool& changed) {
  Node node = *expression;
  if (node.op == Op::sum && !node.type->is_integer()) {
    for (Expression& term : node.operands) term = widened(term, changed);
    changed = true;
    node.type = wider_than(*node.type);
    node.text = noted(node, "in " + type_name(*node.type));
    return make_node(std::move(node));
  }
  const bool is_operator = !node.pinned && node.op >= Op::negate && node.op <= Op::divide;
  for (Expression& operand : node.operands) {
    const Format& own = *operand->type;
    operand = widened(operand, changed);
    if (node.op != Op::cast && !is_operator) operand = cast(operand, own);
    // Only an unrounded result that feeds another operation makes a difference.
    changed = changed || (is_operator && node.op != Op::negate && *operand->type != own);
  }
  if (is_operator) {
    node.type = wider_than(*node.type);
    if (node.op == Op::negate) node.type = node.operands[0]->type;
    if (node.op != Op::negate &&
        std::ranges::none_of(node.operands, [&](const Expression& e) { return e->type == node.type; })) {
      node.operands[0] = cast(node.operands[0], *node.type);
    }
  }
  return make_node(std::move(node));
}

class Collector {
 public:
  // Adds a search's new evaluations, rounded to `type`. Flushing that changed nothing is no new evaluation.
  void add(const Expression& expression, Liberties allowed, const Format& type) {
    Search search(allowed);
    for (Evaluation& evaluation : search.of(expression)) {
      if (allowed.has(Liberty::flush) && !evaluation.tree->flushed) continue;
      evaluation.tree = cast(evaluation.tree, type);
      for (const Liberty everywhere : {Liberty::flush, Liberty::wider}) {
        if (allowed.has(everywhere)) evaluation.taken |= {everywhere};
      }
      if (seen_.insert(evaluation.text()).second) found_.all.push_back(evaluation);
    }
    found_.cut = found_.cut || search.cut;
  }

  Evaluations sorted() {
    sort_by_complexity(found_.all);
    return found_;
  }

 private:
  Evaluations found_;
  std::set<std::string> seen_;
};

}  // namespace

std::vector<Liberty> Liberties::list() const {
  std::vector<Liberty> all;
  for (unsigned rest = bits_; rest != 0; rest &= rest - 1)
    all.push_back(static_cast<Liberty>(std::countr_zero(rest)));
  return all;
}

std::string Evaluation::text() const {
  return taken.has(Liberty::flush) ? "ftz(" + to_text(tree) + ")" : to_text(tree);
}

Evaluations enumerate_evaluations(const Expression& expression) {
  using enum Liberty;
  Collector collector;
  // The plain search comes first and has its own budget, so that reordering cannot crowd it out.
  for (const Liberties allowed : {Liberties{}, {flush}, {reassociation}, {reassociation, flush}}) {
    collector.add(expression, allowed, *expression->type);
  }
  bool changed = false;
  const Expression wide = widened(expression, changed);
  if (changed) collector.add(wide, {wider}, *expression->type);
  return collector.sorted();
}

Evaluations enumerate_approximations(const Expression& expression) {
  Collector collector;
  collector.add(expression, {Liberty::approximate_division, Liberty::approximate_function},
                *expression->type);
  return collector.sorted();
}

}  // namespace lastbit
