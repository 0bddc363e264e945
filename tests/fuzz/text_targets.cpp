// What users type.
#include "drift/data/line_filter.h"
#include "probes/functions/filters.h"
#include "semantics/domain.h"
#include "semantics/evaluations.h"
#include "semantics/expression.h"
#include "semantics/pasted_value.h"
#include "semantics/row_rule.h"
#include "semantics/specification.h"
#include "semantics/sum_order.h"
#include "targets/cpu/leaving_out.h"
#include "targets/flag_sets.h"
#include "targets/include_scan.h"
#include "tests/fuzz/targets.h"

namespace lastbit::fuzz {

void expression(std::string_view text) {
  accepts([](std::string_view value) { parse_value(value, formats::f32); }, text);
  accepts(
      [](std::string_view own) {
        const Specification rule = parse_reference(own, "");
        require(parse_id(id_of(rule)) == rule, "an expression's id reads back as its rule");
        if (const auto* function = std::get_if<FunctionRule>(&rule);
            function != nullptr && has_filter(*function))
          require(!(estimates_on_host(*function, {{0x3e9e, 0x4000}}).at(0).margin < 0),
                  "a margin is not negative");
      },
      text);
  const Bindings variables{
      {"a", {&formats::f32, 0x3f9e0651}}, {"b", {&formats::f32, 0x80000003}}, {"c", {&formats::f16, 0x7bff}}};
  const Expression tree = parse_expression(text, variables);
  const Real again = parse_expression(to_text(tree), variables)->value;
  require(mpfr_equal_p(again.get(), tree->value.get()) != 0 || mpfr_nan_p(again.get()) != 0,
          "a tree's own text has its value");
  require(text.size() >= 40 || !enumerate_evaluations(tree).all.empty(), "there is an evaluation");
}

void options(std::string_view text) {
  if (const std::optional<Specification> rule = try_parse_id(text))
    require(parse_id(id_of(*rule)) == *rule, "an id reads back as its rule");
  accepts(
      [](std::string_view own) {
        for (const char* id : {"neg.f32", "cast.i32.f32", "cast.tf32.f32", "neg.e4m3fnuz"}) {
          const ValueRange range = parse_domain({std::string(own)}, parse_id(id)).at(0);
          require(range.holds(range[range.size() - 1]) &&
                      parse_domain({range_text(range)}, parse_id(id)).at(0).size() == range.size(),
                  "a range holds its last input, and reads back");
        }
      },
      text);
  accepts(
      [](std::string_view own) {
        if (const std::optional<RowRule> rule = parse_row_rule(std::string(own)))
          require(parse_row_rule(rule->id()).has_value(), "the id of a rule for rows reads back");
        const std::string order = SumOrder::parse(own).text();
        require(SumOrder::parse(order).text() == order, "an order reads back");
      },
      text);
  for (const Declaration& own : declarations_in(text))
    require(own.begin <= own.body && own.body <= own.end && own.end <= text.size(),
            "a declaration lies in its text");
  require(split_words(quote_word(text)) == Strings{std::string(text)}, "a quoted word reads back");
  accepts(
      [](std::string_view own) {
        static_cast<void>(drift::LineFilter({std::string(own)}, {}).drops("step 12: loss 0.5"));
        const std::string line = "12:00:01 loss 0.5";
        require(drift::LineFilter({}, {std::string(own)}).masked(line).size() <= line.size(),
                "a mask adds nothing");
      },
      text);
  accepts([](std::string_view own) { FlagSetChoice().choose(std::string(own)); }, text);
  // With no slash, no #include leads out of the working folder.
  accepts([](std::string_view own) { scan_includes(replaced(std::string(own), "/", "_"), {}); }, text);
  FlagSetChoice sets;
  sets.define(std::string(text), "sets.txt");
  require(!sets.resolve(CompilerFamily::gcc).empty(), "there is a flag set");
}

}  // namespace lastbit::fuzz
