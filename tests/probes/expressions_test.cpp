// An expression's value three ways: MPFR at a fixed 8,192 bits, MPFR's intervals, and the filter's balls.
#include <fmt/core.h>

#include <cmath>
#include <random>

#include "probes/functions/filters.h"
#include "probes/functions/function_inputs.h"
#include "semantics/expression.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

// As people write them, with all their cancellation and overflow.
const Strings as_written{"0.5*x*(1+erf(x/sqrt(2)))",
                         "0.5*x*(1+tanh(sqrt(2/pi)*(x+0.044715*x**3)))",
                         "x/(1+exp(-x))",
                         "x*exp(x)/(1+exp(x))",
                         "x*torch.sigmoid(1.702*x)",
                         "log(1+exp(x))",
                         "-log(1+exp(-x))",
                         "log2(1+exp2(x))",
                         "x*tanh(log1p(exp(x)))",
                         "(exp(x)-exp(-x))/(exp(x)+exp(-x))",
                         "(exp(2*x)-1)/(exp(2*x)+1)",
                         "2/(1+exp(-2*x))-1",
                         "log(cosh(x))",
                         "x > 0 ? x : exp(x)-1",
                         "x > 0 ? x : 0.01f*x",
                         "x*clamp(x+3, 0, 6)/6",
                         "relu(x)**2",
                         "x/(1+abs(x))",
                         "exp(-x*x/2)",
                         "(exp(x)-1)/x",
                         "1-cos(x)",
                         "x-sin(x)",
                         "sqrt(x*x+1)",
                         "1/sqrt(x+1e-5)",
                         "30*tanh(x/30)",
                         "log(x/(1-x))",
                         "x-floor(x)",
                         "pow(x, 2.4)",
                         "exp(-exp(-x))",
                         "(float)(half)x*3"};

std::string random_expression(std::mt19937& random, int depth) {
  static const Strings leaves = split_words("x x x x 1 2 0.5 0.1 3 pi 1e-30 1e30 0");
  static const Strings unary = split_words(
      "- exp exp exp2 expm1 log log1p log2 sqrt rsqrt cbrt sin cos tan asin acos atan sinh cosh tanh asinh "
      "acosh atanh erf erfc "
      "fabs floor ceil rint round trunc (half) (float) rcp");
  static const Strings binary =
      split_words("+ + - - * * / / pow hypot fmax minimum copysign std::min < >= ==");
  const auto any = [&](const Strings& words) { return words[random() % words.size()]; };
  if (depth == 0 || random() % 6 == 0) return any(leaves);
  const std::string first = random_expression(random, depth - 1);
  if (random() % 2 == 0) return fmt::format("({}({}))", any(unary), first);
  const std::string name = any(binary);
  const std::string second = random_expression(random, depth - 1);
  return name.size() > 2 ? fmt::format("{}({}, {})", name, first, second)
                         : fmt::format("({} {} {})", first, name, second);
}

// Every size, with more near 1, and some at the ends of a binade.
std::vector<kernels::Operands> spread_inputs(std::mt19937& random, int count) {
  std::vector<kernels::Operands> inputs;
  for (int i = 0; i < count; ++i) {
    const std::uint64_t bits = i % 2 == 0 ? random() : (random() & 0x87ffffffU) + 0x3b000000;
    inputs.push_back({i % 7 == 0 ? (bits & 0xff800000) + (i % 3) : bits});
  }
  return inputs;
}

// How many of its estimates were not in doubt.
int expect_sound_estimates(const FunctionRule& rule, const std::vector<kernels::Operands>& inputs) {
  const std::vector<kernels::Estimate> estimates = estimates_on_host(rule, inputs);
  int sure = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto [value, margin] = estimates[i];
    if (std::isinf(margin)) continue;
    const std::vector<Value> x = values_of(rule, inputs[i]);
    Real exact;
    if (!message_of<Undecided>([&] { exact = exact_value(rule, x); }).empty()) continue;
    ++sure;
    const double near = mpfr_get_d(exact.get(), MPFR_RNDN);
    Real own;
    mpfr_set_d(own.get(), value, MPFR_RNDN);
    const auto rounds_alike = [&](Rounding mode) {
      return round_to(formats::f32, own, mode).value == round_to(formats::f32, exact, mode).value;
    };
    const bool is_in_range = std::abs(near) > 0x1p-170 && std::abs(near) < 0x1p170;
    const bool is_close = !is_in_range || std::abs(near - value) <= margin + (std::abs(near) * 0x1p-51);
    const bool holds = margin > 0 && is_in_range
                           ? is_close
                           : is_close && rounds_alike(Rounding::upward) && rounds_alike(Rounding::downward) &&
                                 rounds_alike(Rounding::nearest_even);
    if (holds) continue;
    ADD_FAILURE() << fmt::format("{} at {}: {:a} +- {:a}, for {:a}", describe(rule), inputs_text(x), value,
                                 margin, near);
    break;
  }
  return sure;
}

// Where no part overflows or cancels 8,000 bits, plain MPFR is right too.
void expect_plain_value(const std::string& text, std::mt19937& random) {
  const auto rule = std::get<FunctionRule>(parse_reference(text, ""));
  for (int i = 0; i < 6; ++i) {
    const double x = std::ldexp(std::uniform_real_distribution<float>(-1, 1)(random), i < 3 ? 6 : 1);
    const Value wide{&formats::f64, std::bit_cast<std::uint64_t>(x)};
    const Real plain = exact_value(parse_expression(text, {{"x", wide}}));
    const Value narrow = round_to(formats::f32, decode(wide)).value;
    EXPECT_EQ(evaluate(rule, std::array{narrow}), round_to(formats::f32, plain).value) << text << " at " << x;
  }
}

TEST(ExactExpressions, ThoseThatPeopleWriteGetEveryInputAndSoundEstimates) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  Strings ids = split_words("gelu.f32 gelu_tanh.f32 silu.f32 sigmoid.f32 softplus.f32 relu.f32");
  for (const std::string& text : as_written) ids.push_back(text + " in f32");
  for (const std::string& id : ids) {
    const auto rule = std::get<FunctionRule>(parse_id(id));
    EXPECT_THAT(default_input_sets(rule, {}), ElementsAre("all")) << id;
    EXPECT_GT(expect_sound_estimates(rule, spread_inputs(random, 1500)), 1480) << id;
  }
}

TEST(ExactExpressions, IntervalsAgreeWithPlainMpfrOnOrdinaryInputs) {
  std::mt19937 random(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (const std::string& text : as_written) {
    if (!contains(text, "(half)") && !contains(text, "**3")) expect_plain_value(text, random);
  }
  for (const char* text : {"tgamma(x/3.0)", "sinpi(x/3.0)*j0(x*0.1)", "fmod(exp(x/8), 0.3)",
                           "atan2(x*0.1, sin(x))", "sqrt(x*x)/3.0*3"})
    expect_plain_value(text, random);
}

TEST(ExactExpressions, TheEstimatesOfRandomOnesAreSound) {
  std::mt19937 random(3);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  int sure = 0;
  for (int i = 0; i < (is_thorough() ? 20'000 : 600); ++i) {
    const std::string text = random_expression(random, 4);
    if (!contains(replaced(replaced(text, "exp", ""), "max", ""), "x")) continue;
    const auto rule = std::get<FunctionRule>(parse_reference(text, ""));
    if (has_filter(rule)) sure += expect_sound_estimates(rule, spread_inputs(random, 60));
  }
  EXPECT_GT(sure, 15'000);
}

TEST(ExactExpressions, HaveTheirValueWhereTheirPartsOverflowOrCancel) {
  const auto value = [](const std::string& id, const std::vector<float>& x) {
    std::vector<Value> operands;
    operands.reserve(x.size());
    for (const float own : x) operands.push_back({&formats::f32, std::bit_cast<std::uint32_t>(own)});
    return evaluate(std::get<FunctionRule>(parse_id(id)), operands).bits;
  };
  EXPECT_EQ(value("log(1+exp(x)) in f32", {0x1p100F}), 0x71800000);
  EXPECT_EQ(value("log(1+exp(x)) in f32.ru", {0x1p100F}), 0x71800001);
  EXPECT_EQ(value("log(exp(a)+exp(b)) in f32", {-0x1p100F, -0x1p101F}), 0xf1800000);
  EXPECT_EQ(value("exp(x)/(1+exp(x)) in f32.rz", {1e38F}), 0x3f7fffff);
  EXPECT_EQ(value("0.5*x*(1+erf(x/sqrt(2))) in f32", {-1e38F}), 0x80000000);
  // Half of the least subnormal is a tie, and the next term breaks it.
  EXPECT_EQ(value("silu.f32", {0x1p-149F}), 1);
  EXPECT_EQ(value("silu.f32", {-0x1p-149F}), 0x80000000);
  EXPECT_EQ(value("sqrt(x)*sqrt(x) in f32.rz", {3}), 0x40400000);
  EXPECT_EQ(value("b - a in f32", {1, 3}), 0xc0000000);
  EXPECT_EQ(value("x*(1/2) in f32", {2}), 0x3f800000);
  EXPECT_THAT(message_of<Undecided>([&] { value("sin(exp(x)) in f32", {1e30F}); }), HasSubstr("--range"));
}

}  // namespace
}  // namespace lastbit::test
