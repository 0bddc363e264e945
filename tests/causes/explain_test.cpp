#include "tests/harness.h"

namespace lastbit::test {
namespace {

Ran explain(const std::string& arguments) {
  Strings words{"explain"};
  append(words, split_words(arguments));
  return lastbit_json(words);
}

const std::string rotation = "a*b+c*d a=0x1.ffffdep-1 b=0x1.02aa4ep+2 c=0x1.46509cp-10 d=-0x1.589246p-9";

TEST(Explain, CountsStepsFromTheExactResultAndSaysWhichIsCloser) {
  const Ran ran = explain(
      "a*b-c*d a=0x40e12e6da542a954 b=0xc1141d92861b0a5a c=0xc0f760213e7cb8ab d=0x40fd8249bbac28c2 "
      "--got 0xc1770011ce05d000 --got 0xc1770011ce05cfe0");
  const Result& unfused = ran.report.results.at(0);
  const Result& fused = ran.report.results.at(1);
  EXPECT_EQ(unfused.as<ExplainDetails>().exact, "0xc1770011ce05cf06");
  EXPECT_EQ(unfused.as<ExplainDetails>().steps, 250U);
  EXPECT_EQ(unfused.as<ExplainDetails>().closest, false);
  EXPECT_THAT(fused.as<ExplainDetails>().matches.value(), ElementsAre("fma(a, b, -(c*d))"));
  EXPECT_EQ(fused.as<ExplainDetails>().steps, 218U);
  EXPECT_EQ(fused.as<ExplainDetails>().closest, true);
  EXPECT_THAT(fused.as<ExplainDetails>().others,
              ::testing::Contains(::testing::AllOf(StartsWith("fma(-c, d"), HasSubstr(" 32 ULPs"))));
}

TEST(Explain, AFloorOfTheExactOrOfTheRoundedQuotientIsNoApproximateDivision) {
  const Ran ran = explain("floor(a/b) a=1 b=0x3dcccccd --got 9 10");
  EXPECT_EQ(ran.report.results.at(0).verdict, Verdict::allowed);
  EXPECT_EQ(ran.report.results.at(1).verdict, Verdict::pass);
  for (const Result& result : ran.report.results) EXPECT_THAT(causes_of(result), ElementsAre());
  EXPECT_NE(ran.report.results[0].digest, ran.report.results[1].digest);
}

TEST(Explain, WarnsOfAShortDecimalAndDoesNotChooseBetweenItsValues) {
  const Result result = explain(rotation + " --got 4.04164").result();
  EXPECT_EQ(result.verdict, Verdict::inconclusive);
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("4.04164")));
}

TEST(Explain, SaysWhenItsSearchWasCut) {
  const Result result = explain("a*a+a*b+b*b+a*c+c*c+b*c+a/b+b/c+c/a+a*a*a a=3 b=5 c=7 --got 1").result();
  EXPECT_THAT(result.warnings, ::testing::Contains(HasSubstr("stopped at its limit")));
}

TEST(Explain, TakesALongSumThatIsWrittenOut) {
  const std::string sum = "x" + replaced(std::string(639, 'x'), "x", "+x");
  const Ran ran = explain(sum + " x=0.0015625f0 --got 0x3f7fff96 1");
  EXPECT_EQ(ran.report.results.at(0).verdict, Verdict::pass);
  EXPECT_EQ(ran.report.results.at(1).verdict, Verdict::allowed);
}

TEST(Explain, RefusesBadExpressionsWithThePlace) {
  for (const auto& [expression, message] : std::vector<std::pair<std::string, std::string>>{
           {"a*", "column 3"},
           {"(a", "expected ')'"},
           {"a+z", "z=VALUE"},
           {"sqr(a)", "'sqrt'"},
           {"fma(a,a)", "3 arguments"},
           {"((int)a)^2", "pow"},
           {std::string(5000, '(') + "a", "more than 64 deep"},
           {std::string(5000, '-') + "a", ""},
           {"a" + replaced(std::string(300, 'x'), "x", "*a"), "more than 256 operations"},
           {"a" + replaced(std::string(20000, 'x'), "x", "+a"), "at most 16,384 terms"}}) {
    const Ran ran = lastbit({"explain", expression, "a=1", "--got", "1"});
    EXPECT_EQ(ran.status, 2) << expression.substr(0, 20);
    EXPECT_THAT(ran.errors, HasSubstr(message));
  }
}

}  // namespace
}  // namespace lastbit::test
