// The rules that sweeps find in devices and libraries, tried on one expression.
#include "causes/explain/parts.h"

#include <fmt/core.h>

#include <functional>
#include <utility>

#include "semantics/minmax_rule.h"
#include "semantics/reference.h"
#include "semantics/sum_model.h"

namespace lastbit {
namespace {

using Outcome = std::optional<Real>;

struct Rule {
  CauseKind kind;
  std::string name;
  std::string detail;
  std::string remedy;
  // The value of a node, whose operands are up to date. Nothing where the rule does not apply.
  std::function<Outcome(const Expression&)> value;
  bool is_permitted = true;
  bool keeps_precision = false;  // The value is not rounded to the node's type.
};

bool holds_nan(const Expression& expression) { return is_nan(expression->value); }
bool is_float_cast(const Expression& node) {
  return node->op == Op::cast && !node->type->is_integer() && *node->type != long_double;
}

Expression constant(const Real& value, const Format& type) {
  return make_node({.type = &type, .value = value});
}
Real before_rounding(const Expression& node) { return value_with(node, {.unrounded = {node.get()}}); }
Real in_format(const Real& value, const Format& format, Rounding mode = Rounding::nearest_even,
               Overflow overflow = Overflow::ieee) {
  return decode(round_to(format, value, mode, overflow).value);
}

// Only a variable keeps the bits of its NaN.
Value encoding_of(const Expression& operand, const Format& type, const Bindings& variables) {
  return operand->op == Op::variable && *operand->type == type ? variables.at(operand->text)
                                                               : round_to(type, operand->value).value;
}

void add_nan_rules(std::vector<Rule>& rules, const Bindings& variables) {
  const auto chooses_with_nan = [](const Expression& node) {
    return node->op == Op::call &&
           (contains(node->function->name, "min") || contains(node->function->name, "max")) &&
           *node->type != long_double && std::ranges::any_of(node->operands, holds_nan);
  };
  // The family that claims least comes first.
  for (const auto& [index, what] :
       {std::pair{3, "a NaN gives way to a number"},
        {2, "a signalling NaN comes back quieted, though a quiet one gives way to a number"},
        {0, "a NaN on either side is the result"}}) {
    const MinMaxFamily& family = minmax_families.at(index);
    rules.push_back(
        {CauseKind::nan_handling, fmt::format("{} and {}", family.min_name, family.max_name),
         fmt::format("{}, as in {} and {} of {}", what, family.min_name, family.max_name, family.source),
         "test for NaN yourself, or use lastbit::fmin and lastbit::fmax from <lastbit/lastbit.h>",
         [&, chooses_with_nan](const Expression& node) -> Outcome {
           if (!chooses_with_nan(node)) return std::nullopt;
           return decode(evaluate({&family, contains(node->function->name, "max"), node->type},
                                  encoding_of(node->operands[0], *node->type, variables),
                                  encoding_of(node->operands[1], *node->type, variables)));
         }});
  }
  rules.push_back({CauseKind::nan_handling, "a NaN read as a number",
                   "the conversion takes the NaN's bits for those of a number",
                   "test for the format's NaN before converting",
                   [&](const Expression& node) -> Outcome {
                     if (!is_float_cast(node) || node->operands[0]->op != Op::variable ||
                         !holds_nan(node->operands[0]))
                       return std::nullopt;
                     Format plain = *node->operands[0]->type;
                     if (plain.has_infinity()) return std::nullopt;
                     plain.specials = Specials::none;
                     return decode({&plain, variables.at(node->operands[0]->text).bits});
                   },
                   false});
}

void add_cast_rules(std::vector<Rule>& rules) {
  rules.push_back(
      {CauseKind::excess_precision, "no narrowing",
       "the value keeps its precision through the narrowing cast, as when a compiler fuses the cast away",
       "store the narrow value, or under torch.compile set torch._inductor.config.emulate_precision_casts = "
       "True",
       [](const Expression& node) {
         return is_float_cast(node) ? Outcome(node->operands[0]->value) : std::nullopt;
       },
       true, true});
  rules.push_back(
      {CauseKind::overflow, "saturation",
       "the conversion saturates: a value that is too large becomes the largest finite one",
       "clamp before the cast, so that both kinds of conversion agree", [](const Expression& node) {
         return is_float_cast(node) ? Outcome(in_format(node->operands[0]->value, *node->type,
                                                        Rounding::nearest_even, Overflow::saturate))
                                    : std::nullopt;
       }});
  // Both give the integer with only its top bit set, and C++ leaves the result undefined.
  for (const bool is_nan_rule : {false, true}) {
    rules.push_back(
        {is_nan_rule ? CauseKind::nan_handling : CauseKind::overflow, "x86's conversion",
         is_nan_rule
             ? "a NaN converts to the least integer, as on x86, and under CUDA from a double or to 64 bits"
             : "a value out of range converts to the least integer, as on x86; a GPU saturates",
         "test the range before the cast, as C++ leaves the result undefined",
         [=](const Expression& node) -> Outcome {
           const Format& type = *node->type;
           if (node->op != Op::cast || !type.is_integer() || !type.is_signed ||
               node->operands[0]->type->is_integer() || holds_nan(node->operands[0]) != is_nan_rule ||
               (!is_nan_rule &&
                !round_to(type, node->operands[0]->value, Rounding::toward_zero).out_of_range))
             return std::nullopt;
           return decode({&type, type.sign_bit()});
         }});
  }
  rules.push_back({CauseKind::overflow, "x86's conversion",
                   "a value out of range converts to a signed integer of 64 bits, of which the low bits are "
                   "kept, as on x86; a GPU saturates",
                   "test the range before the cast, as C++ leaves the result undefined",
                   [](const Expression& node) -> Outcome {
                     const Format& type = *node->type;
                     if (node->op != Op::cast || !type.is_integer() || type.is_signed) return std::nullopt;
                     const Rounded wide =
                         round_to(formats::i64, node->operands[0]->value, Rounding::toward_zero);
                     if (wide.out_of_range && type.width() == 64) return std::nullopt;
                     return decode({&type, wide.out_of_range ? 0 : wide.value.bits & type.mask()});
                   }});
}

void add_precision_rules(std::vector<Rule>& rules) {
  for (const auto& [format, mode] : {std::pair{&formats::tf32, Rounding::nearest_away},
                                     {&formats::tf32, Rounding::nearest_even},
                                     {&formats::tf32, Rounding::toward_zero},
                                     {&formats::bf16, Rounding::nearest_even},
                                     {&formats::bf16, Rounding::toward_zero}}) {
    const std::string name =
        fmt::format("factors {} to {}", mode == Rounding::toward_zero ? "cut" : "rounded", format->name);
    rules.push_back({CauseKind::reduced_precision, name,
                     fmt::format("the product has its {}, as on a matrix unit", name),
                     "ask for full precision: turn TF32 off, or in JAX pass precision='highest'",
                     [format = format, mode = mode](const Expression& node) -> Outcome {
                       if ((node->op != Op::multiply && node->op != Op::fma) || *node->type != formats::f32)
                         return std::nullopt;
                       std::vector<Expression> operands = node->operands;
                       for (const int i : {0, 1})
                         operands[i] = constant(in_format(operands[i]->value, *format, mode), formats::f32);
                       return rebuilt(*node, operands, false)->value;
                     }});
  }
  rules.push_back(
      {CauseKind::double_rounding, "a wider type inside",
       "the operation is done in the next wider type, and its result is rounded a second time",
       "use the operation of the narrow type itself, such as __hfma", [](const Expression& node) -> Outcome {
         if ((node->op != Op::fma && node->op != Op::call) || node->type->is_integer() ||
             node->type->precision() > formats::f32.precision())
           return std::nullopt;
         return in_format(before_rounding(node), *node->type == formats::f32 ? formats::f64 : formats::f32);
       }});
}

Rule scaling_each_term() {
  return {CauseKind::reassociation, "each term scaled first",
          "each term is divided or multiplied before it is added", "add first, and divide once",
          [](const Expression& node) -> Outcome {
            if ((node->op != Op::divide && node->op != Op::multiply) || node->operands[0]->op != Op::sum)
              return std::nullopt;
            std::vector<Expression> terms = node->operands[0]->operands;
            for (Expression& term : terms) term = rebuilt(*node, {term, node->operands[1]}, false);
            return rebuilt(*node->operands[0], terms, false)->value;
          }};
}

// The sizes of steps and the widths that are published for NVIDIA's GPUs, from Volta to Blackwell.
void add_matrix_units(std::vector<Rule>& rules) {
  for (const auto& [products, bits] :
       {std::pair{16, 25}, {8, 25}, {8, 24}, {4, 24}, {4, 23}, {32, 13}, {16, 13}, {32, 25}}) {
    const auto value = [products = products, bits = bits](const Expression& node) -> Outcome {
      const auto is_product = [](const Expression& term) {
        return term->op == Op::multiply && term->type->precision() <= 24;
      };
      if (node->op != Op::sum || !std::ranges::all_of(node->operands, is_product)) return std::nullopt;
      std::array<std::vector<float>, 2> factors;
      const Format* type = nullptr;
      for (const Expression& term : node->operands) {
        for (const unsigned k : {0, 1}) {
          const Expression& given = term->operands[k];
          const Expression& factor =
              given->op == Op::cast && *given->type == formats::f32 ? given->operands[0] : given;
          type = *factor->type == formats::f32 ? &formats::tf32 : factor->type;
          factors.at(k).push_back(
              mpfr_get_flt(in_format(factor->value, *type, Rounding::nearest_away).get(), MPFR_RNDN));
        }
      }
      if (type == nullptr || (bits == 13 && type->bytes() > 1)) return std::nullopt;
      const matrix_unit::model unit{products, bits, type->emin(), {std::min(bits + 1, 24), -126, 127}};
      Real sum;
      mpfr_set_flt(sum.get(),
                   dot(unit, factors[0].data(), factors[1].data(), static_cast<int>(factors[0].size())),
                   MPFR_RNDN);
      return sum;
    };
    rules.push_back(
        {CauseKind::reduced_precision,
         fmt::format("a matrix unit of {} products and {} bits", products, bits),
         fmt::format("a matrix unit adds {} products at a time, and cuts each {} bits below the largest",
                     products, bits),
         "'lastbit sweep mma.*' measures your GPU's", value});
  }
}

// Any error of one step looks like some rounding mode, so those of arithmetic are not tried.
void add_rounding_rules(std::vector<Rule>& rules) {
  for (const RoundingName& rounding : rounding_names) {
    if (rounding.modifier.empty()) continue;
    rules.push_back({CauseKind::rounding_mode, fmt::format("rounding {}", rounding.words),
                     fmt::format("the conversion rounds {}", rounding.words),
                     "name the rounding that you want, as __float2half_rn and __float2int_rz do",
                     [&](const Expression& node) {
                       return node->op == Op::cast && *node->type != long_double
                                  ? Outcome(in_format(node->operands[0]->value, *node->type, rounding.mode))
                                  : std::nullopt;
                     }});
  }
}

// At that node, or if it is null at all. Adds each node whose value the rule changes.
Expression rewritten(const Expression& expression, const Rule& rule, const Node* only,
                     std::vector<Expression>& changed) {
  if (expression->operands.empty()) return expression;
  std::vector<Expression> operands;
  for (const Expression& operand : expression->operands)
    operands.push_back(rewritten(operand, rule, only, changed));
  Expression own = rebuilt(*expression, operands, false);
  const Outcome value = only == nullptr || only == expression.get() ? rule.value(own) : std::nullopt;
  if (!value || are_same(*value, own->value)) return own;
  changed.push_back(expression);
  return constant(*value, rule.keeps_precision ? *operands[0]->type : *own->type);
}

}  // namespace

std::vector<OtherRule> under_other_rules(const Expression& expression, const Bindings& variables) {
  constexpr std::size_t most_places = 16;
  std::vector<Rule> rules;
  add_nan_rules(rules, variables);
  add_cast_rules(rules);
  add_precision_rules(rules);
  add_matrix_units(rules);
  rules.push_back(scaling_each_term());
  add_rounding_rules(rules);
  std::vector<OtherRule> found;
  for (const Rule& rule : rules) {
    const auto add = [&](const Node* only) {
      std::vector<Expression> places;
      const Expression tree = rewritten(expression, rule, only, places);
      if (are_same(tree->value, expression->value)) return places;
      const std::string place = places.size() == 1 ? to_text(places.front()) : "";
      found.push_back({tree,
                       fmt::format("{}, with {}{}", to_text(expression), rule.name,
                                   place.empty() || places.front() == expression ? "" : " at " + place),
                       {.kind = rule.kind,
                        .proof = proof::Prediction{.observed = 1, .predicted = 1},
                        .detail = rule.detail,
                        .location = place,
                        .remedy = rule.remedy},
                       rule.is_permitted});
      return places;
    };
    const std::vector<Expression> places = add(nullptr);
    const bool are_terms = std::cmp_greater(places.size(), most_operations);
    for (std::size_t i = 0; places.size() > 1 && !are_terms && i < std::min(places.size(), most_places); ++i)
      add(places[i].get());
  }
  return found;
}

}  // namespace lastbit
