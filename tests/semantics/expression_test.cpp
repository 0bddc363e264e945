#include <bit>
#include <cmath>
#include <random>

#include "semantics/evaluations.h"
#include "semantics/expression.h"
#include "semantics/pasted_value.h"
#include "semantics/reference.h"
#include "support/errors.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

using formats::f32;

Value from_float(float x) { return {&f32, std::bit_cast<std::uint32_t>(x)}; }

// A random expression, with the value that the processor gives it.
std::pair<std::string, float> random_expression(std::mt19937& random, const std::array<float, 3>& variables,
                                                int depth) {
  if (depth == 0) {
    const auto which = random() % 4;
    return which == 3 ? std::pair{std::string("1.1f"), 1.1F}
                      : std::pair{std::string(1, "abc"[which]), variables.at(which)};
  }
  const auto [left, x] =
      random_expression(random, variables, static_cast<int>(random() % static_cast<unsigned>(depth)));
  const auto [right, y] = random_expression(random, variables, depth - 1);
  switch (random() % 8) {
    case 0: return {"(" + left + "+" + right + ")", x + y};
    case 1: return {"( " + left + " - " + right + " )", x - y};
    case 2: return {"(" + left + "*" + right + ")", x * y};
    case 3: return {"(" + left + "/" + right + ")", x / y};
    case 4: return {"(-" + right + ")", -y};
    case 5: return {"fmaf(" + left + "," + right + ", a)", std::fma(x, y, variables[0])};
    case 6: return {"std::sqrt(" + right + ")", std::sqrt(y)};
    default: return {"(float)(" + left + "*0.3 + " + right + ")", static_cast<float>((x * 0.3) + y)};
  }
}

TEST(Expressions, AgreeWithTheProcessorAndSurvivePrinting) {
  std::mt19937 random(7);
  for (int round = 0; round < 3000; ++round) {
    std::array<float, 3> numbers{};
    for (float& x : numbers)
      x = std::ldexp(static_cast<float>(static_cast<int>(random())), static_cast<int>(random() % 130) - 130);
    const Bindings variables{
        {"a", from_float(numbers[0])}, {"b", from_float(numbers[1])}, {"c", from_float(numbers[2])}};
    const auto [text, expected] = random_expression(random, numbers, 4);
    const Expression tree = parse_expression(text, variables);
    ASSERT_TRUE(std::isnan(expected) ? value_of(tree).is_nan() : value_of(tree) == from_float(expected))
        << text;
    // Whatever `explain` prints can be pasted back, and means the same.
    for (const Evaluation& evaluation :
         round % 20 == 0 ? enumerate_evaluations(tree).all : std::vector<Evaluation>{{tree}}) {
      const Expression again = with_values(parse_expression(to_text(evaluation.tree), variables), variables,
                                           evaluation.taken.has(Liberty::flush));
      ASSERT_EQ(round_to(f32, again->value).value.bits, value_of(evaluation.tree).bits)
          << text << " as " << evaluation.text();
    }
  }
}

TEST(Expressions, ThatAreDamagedAreParsedOrRefusedButNeverCrash) {
  std::mt19937 random(8);
  const std::string letters = "()+-*/,. ae0x<>\xff";
  const Bindings variables{{"a", one(f32)}, {"b", one(f32)}, {"c", one(f32)}};
  int refused = 0;
  for (int round = 0; round < 4000; ++round) {
    std::string text = random_expression(random, {1, 1, 1}, 3).first;
    text.replace(random() % text.size(), random() % 3, random() % 2, letters[random() % letters.size()]);
    const std::string error = message_of<InputError>([&] { parse_expression(text, variables); });
    EXPECT_TRUE(error.empty() || contains(error, "at column")) << text;
    refused += error.empty() ? 0 : 1;
  }
  EXPECT_GT(refused, 1000);
}

TEST(Expressions, FollowCsTypes) {
  const auto value = [](const char* text) {
    return mpfr_get_d(parse_expression(text, {{"a", from_float(7)}})->value.get(), MPFR_RNDN);
  };
  EXPECT_EQ(value("1/2*a"), 0);
  EXPECT_EQ(value("(int)a/2"), 3);
  EXPECT_EQ(value("a*0.1"), 7 * 0.1);
  EXPECT_EQ(value("a*0.1f"), 7 * 0.1F);
  EXPECT_EQ(value("(half)(a*293)"), 2052);
}

TEST(Evaluations, OfASumOfFourAreItsFifteenOrders) {
  const Bindings variables{{"a", one(f32)}, {"b", one(f32)}, {"c", one(f32)}, {"d", one(f32)}};
  Evaluations found = enumerate_evaluations(parse_expression("a+b-c+d", variables));
  std::erase_if(found.all, [](const Evaluation& e) { return e.taken.has(Liberty::wider); });
  EXPECT_EQ(found.all.size(), 15U);
  EXPECT_FALSE(found.cut);
  for (const Evaluation& evaluation : found.all)
    EXPECT_EQ(value_of(evaluation.tree), from_float(2)) << evaluation.text();
  EXPECT_EQ(enumerate_evaluations(parse_expression("__fmul_rn(a,b)+c", variables)).all.size(), 1U);
}

TEST(PastedValues, AreReadAsPeopleWriteThem) {
  for (const char* text :
       {"-1.5", "-1.5f", "-0x1.8p+0", "-0X1.8P0F", "0xBFC00000", "0xbfc00000u", " -15e-1,", "\u22121.5"}) {
    EXPECT_EQ(parse_value(text, f32).value.bits, 0xbfc00000) << text;
  }
  EXPECT_EQ(parse_value("0x3f7fffff", f32).value.bits, 0x3f7fffff);
  EXPECT_EQ(parse_value("-0", f32).value.bits, 0x80000000);
  EXPECT_EQ(parse_value("0.1f", formats::f64).value.bits, 0x3fb99999a0000000);
  EXPECT_TRUE(parse_value("-nan(0x1)", f32).value.is_nan());
  for (const char* text : {"", "1,5", "0x", "1e", "--1", "0x123456789", "-0x3f800000", "1.5.2", "one"}) {
    EXPECT_THROW(parse_value(text, f32), InputError) << text;
  }
}

TEST(PastedValues, AreAmbiguousOnlyIfSeveralValuesPrintThatWay) {
  EXPECT_TRUE(parse_value("4.04164", f32).is_ambiguous());
  EXPECT_FALSE(parse_value("4.04163742", f32).is_ambiguous());
  EXPECT_FALSE(parse_value("148", f32).is_ambiguous());
}

TEST(Expression, AnyLanguagesSpellingIsShownAsCWithTheSameValue) {
  const Strings forms{"(@ + @)",
                      "(@*@)",
                      "(@/@)",
                      "(@ // @)",
                      "(@**@)",
                      "(@^@)",
                      "(-@)",
                      "(@ < @ ? @ : @)",
                      "np.sqrt(@)",
                      "torch.maximum(@, @)",
                      "tl.minimum(@, @)",
                      "(@).half()",
                      "(@).to(torch.bfloat16)",
                      "(@).abs()",
                      "np.round(@)",
                      "Float32(@)",
                      "jnp.where(@ >= @, @, @)"};
  const Strings leaves{"a", "b", "c", "2", "3", "0.1", "1.", "1f-1", "7e-2"};
  const Bindings variables{{"a", from_float(1.3F)}, {"b", from_float(0.7F)}, {"c", {&formats::f16, 0x4123}}};
  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text = "@";
    for (int step = 0; contains(text, "@"); ++step) {
      const Strings& from = step < 1 + trial % 4 ? forms : leaves;
      text.replace(step % 2 == 0 ? text.find('@') : text.rfind('@'), 1, from[random() % from.size()]);
    }
    Expression tree;
    const std::string error = message_of<InputError>([&] { tree = parse_expression(text, variables); });
    if (tree == nullptr) {
      EXPECT_TRUE(contains(error, "exclusive or")) << error;
      continue;
    }
    ++accepted;
    const Real again = parse_expression(to_text(tree), variables)->value;
    EXPECT_TRUE(mpfr_nan_p(tree->value.get()) != 0 ? mpfr_nan_p(again.get()) != 0
                                                   : mpfr_equal_p(again.get(), tree->value.get()) != 0)
        << text << " is shown as " << to_text(tree);
  }
  EXPECT_GT(accepted, 1900);
}

}  // namespace
}  // namespace lastbit::test
