// A libFuzzer target: any text is either refused or parses to a tree whose own text parses to the same value.
#include <cstdlib>

#include "semantics/evaluations.h"
#include "semantics/expression_parser.h"
#include "semantics/pasted_value.h"
#include "support/errors.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lastbit;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const Bindings variables{
      {"a", {&formats::f32, 0x3f9e0651}}, {"b", {&formats::f32, 0x80000003}}, {"c", {&formats::f16, 0x7bff}}};
  try {
    parse_value(text, formats::f32);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): refusing is right.
  }
  try {
    const Expression tree = parse_expression(text, variables);
    const Real again = parse_expression(to_text(tree), variables)->value;
    if (mpfr_equal_p(again.get(), tree->value.get()) == 0 && mpfr_nan_p(again.get()) == 0) std::abort();
    if (size < 40 && enumerate_evaluations(tree).all.empty()) std::abort();
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
