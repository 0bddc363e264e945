// Arithmetic and math functions from the command line. Counts come from closed forms, and the H100's errors
// from a separate kernel that compared each function with its f64 twin.
#include "tests/harness.h"

namespace lastbit::test {
namespace {

using Functions = OnEachTarget;

const std::string with_header = "#include <math.h>\n#include <lastbit/lastbit.h>\nusing namespace lastbit;\n";

TEST_P(Functions, AnErrorIsMeasuredInUlpsAndInStepsAndJudgedByTheBoundGiven) {
  // The root of 4 comes out 3 steps high. Below 2 an ulp is half the size.
  const std::string source =
      with_header +
      "f16 f(f16 a) { return a.bits == 0x4400 ? f16{0x4003} : cast<f16>(sqrtf(cast<float>(a))); }";
  const Result result = check(source, "sqrt.f16", {"--max-ulp", "2.5"}).result();
  EXPECT_EQ(result.verdict, Verdict::fail);
  EXPECT_EQ(result.mismatches, 1);
  EXPECT_EQ(result.as<FunctionDetails>().max_ulp, 3);
  EXPECT_EQ(result.as<FunctionDetails>().max_steps, 3);
  EXPECT_EQ(result.as<FunctionDetails>().correctly_rounded, 65535.0 / 65536);
  EXPECT_THAT(result.as<FunctionDetails>().worst.value_or(Witness{}).inputs, ElementsAre("0x4400"));
  EXPECT_THAT(result.as<FunctionDetails>().binades, ::testing::Contains(Binade{"0x4400", 3}));
  EXPECT_EQ(result.as<FunctionDetails>().specials.size(), 11);
  EXPECT_EQ(check(source, "sqrt.f16", {"--max-ulp", "3"}).status, 0);
  const Result below = check(replaced(source, "0x4003", "0x3ffd"), "sqrt.f16").result();
  EXPECT_EQ(below.as<FunctionDetails>().max_ulp, 1.5);
  EXPECT_EQ(below.as<FunctionDetails>().max_steps, 3);
}

TEST_P(Functions, TheMachinesArithmeticIsRightInEveryMode) {
  const Ran ran = on_target({"sweep", "add.f32*", "div.f64.ru", "fma.f64.rd", "sqrt.f64.rz", "mul.e*",
                             "--inputs", "hard", "--inputs", "edges", "--subject", "[!l]*"});
  EXPECT_GE(ran.report.results.size(), 18U);
  for (const Result& result : ran.report.results)
    EXPECT_EQ(result.verdict, Verdict::pass) << result.id << " " << result.subject;
}

TEST_P(Functions, EveryLibraryFunctionHasTheSpecialValuesOfTheReference) {
  const Ran ran = on_target({"sweep", "[act]*.f32", "[ejy][0-9rx]*.f32", "l*.f32", "[hprs][!u]*.f32",
                             "f[dlm][iod]*.f32", "--subject", "[!_]*f", "--inputs", "edges"});
  EXPECT_GE(ran.report.results.size(), 40U);
  for (const Result& result : ran.report.results)
    EXPECT_LE(result.verdict, Verdict::allowed) << result.id << ": " << result.summary;
}

TEST(FunctionSummaries, SayOnceHowManyResultsAreNotCorrectlyRounded) {
  const Ran ran =
      lastbit_json({"sweep", "log.f32", "--subject", "logf", "--inputs", "random", "--target", "cpu"});
  if (ran.result().verdict == Verdict::pass) GTEST_SKIP() << "This logf is correctly rounded.";
  EXPECT_THAT(ran.result().summary, ::testing::StartsWith("Not correctly rounded on "));
  EXPECT_THAT(ran.result().summary, ::testing::EndsWith(" from the correctly rounded value)."));
}

TEST_P(Functions, FlagsShowsWhatFastMathCosts) {
  const std::string function = file("f.h", "float f(float a, float b) { return a / b; }") + ":f";
  const std::vector<Result> results =
      on_target({"flags", function, "--as", "div.f32", "--flag-set", "fast-math", "--inputs", "random"})
          .report.results;
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0].as<FunctionDetails>().correctly_rounded, 1);
  EXPECT_EQ(results[1].flag_set, "fast-math");
  EXPECT_EQ(results[1].verdict, Verdict::allowed);
  EXPECT_GT(results[1].as<FunctionDetails>().max_ulp, 1);
}

TEST_P(Functions, MistakesAreNamed) {
  EXPECT_THAT(check("float f(float a, float b) { return a; }", "fma.f32").errors,
              HasSubstr("take three arguments"));
  EXPECT_THAT(check("float f(float a, float b) { return a; }", "exp.f32").errors,
              HasSubstr("take one argument"));
  EXPECT_THAT(check("float f(float a) { return a; }", "exp.f32", {"--max-ulp", "-1"}).errors,
              HasSubstr("--max-ulp takes"));
  EXPECT_THAT(check("float f(float a) { return a; }", "cast.f32.tf32", {"--max-ulp", "1"}).errors,
              HasSubstr("--max-ulp is for"));
  const Result crashed =
      check("unsigned short f(unsigned short a) { if (a == 77) *(volatile int*)8 = 0; return a; }", "abs.f16")
          .result();
  EXPECT_THAT(crashed.witnesses.at(0).inputs, ElementsAre("0x004d"));
}

LASTBIT_ON_EACH_TARGET(Functions);

TEST(GpuFunctions, HaveTheErrorsThatWereMeasuredApart) {
  SKIP_UNLESS(has_gpu(), "a GPU");
  for (const auto& [name, ulps, input] :
       {std::tuple<std::string, double, const char*>{"sin", 1.4994, "0xca47ae3b"},
        {"tan", 3.0955, "0xfdfc9d63"},
        {"exp", 1.9310, "0xc15e6398"},
        {"log", 0.8642, "0x3f23b4ab"}}) {
    const Result result =
        lastbit_json({"sweep", name + ".f32", "--subject", name + "f", "--target", "cuda"}).result();
    EXPECT_EQ(result.verdict, Verdict::pass);
    EXPECT_NEAR(result.as<FunctionDetails>().max_ulp, ulps, 0.00005);
    EXPECT_THAT(result.as<FunctionDetails>().worst.value_or(Witness{}).inputs, ElementsAre(input));
  }
}

}  // namespace
}  // namespace lastbit::test
