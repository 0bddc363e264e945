#include "tests/harness.h"

namespace lastbit::test {
namespace {

Ran explain(const std::string& arguments) {
  Strings words{"explain"};
  append(words, split_words(arguments));
  return lastbit_json(words);
}

const std::string rotation = "a*b+c*d a=0x1.ffffdep-1 b=0x1.02aa4ep+2 c=0x1.46509cp-10 d=-0x1.589246p-9";

TEST(Explain, NamesEachFusionAndSaysWhenNoFusionMatchesToo) {
  const Ran ran = explain(rotation + " --got 0x1.02aa30p+2 0x1.02aa2ep+2");
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.report.results.at(0).as<ExplainDetails>().matches.value().at(0), "fma(a, b, c*d)");
  EXPECT_EQ(causes_of(ran.report.results[0]).at(0), "contraction");
  EXPECT_THAT(ran.report.results.at(1).as<ExplainDetails>().matches.value(),
              ElementsAre("a*b + c*d", "fma(c, d, a*b)"));
  EXPECT_THAT(ran.report.results[0].as<ExplainDetails>().pin, HasSubstr("fma(a, b, c*d)"));
}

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
              ::testing::Contains(::testing::AllOf(StartsWith("fma(-c, d"), HasSubstr(" 32 steps"))));
}

TEST(Explain, NamesEachOtherLiberty) {
  EXPECT_THAT(causes_of(explain("a/a a=0x4545b542 --got 0x3f7fffff").result()),
              ElementsAre("approximate-division"));
  EXPECT_THAT(causes_of(explain("a/2 a=0x00800000 --got 0").result()), ElementsAre("flush-to-zero"));
  EXPECT_THAT(explain("a+b+c a=1 b=0x1p60 c=-0x1p60 --got 1").result().as<ExplainDetails>().matches.value(),
              ElementsAre("a + (b + c)"));
  EXPECT_THAT(causes_of(explain("(a+b)*c a=1 b=0x1p-24 c=3 --got 0x1.800002p+1").result()),
              ElementsAre("excess-precision"));
}

TEST(Explain, KnowsStdMinIntegerResultsEitherZeroAndRoundingThroughFloat) {
  EXPECT_EQ(explain("std::min(a,b) a=nan b=1 --got nan").result().verdict, Verdict::pass);
  EXPECT_EQ(explain("fminf(a,b) a=nan b=1 --got nan").result().verdict, Verdict::inconclusive);
  EXPECT_EQ(explain("(int)a a=5.5 --got 0x00000005").result().verdict, Verdict::pass);
  EXPECT_EQ(explain("(int)a a=16777216 --got 16777217").result().verdict, Verdict::inconclusive);
  EXPECT_EQ(explain("fminf(a,b) a=0 b=-0.0 --got 0").result().verdict, Verdict::allowed);
  EXPECT_THAT(causes_of(explain("(half)a a=0x1.0020000001p0 --type f64 --got 0x3c00").result()),
              ElementsAre("double-rounding"));
  EXPECT_EQ(explain("'float r = a*b;' a=2 b=3 --got 6").result().verdict, Verdict::pass);
}

TEST(Explain, DoesNotRoundAPastedDoubleIntoAMatch) {
  const Result result = explain("a*b a=1 b=1 --got 1.0000000000000002").result();
  EXPECT_EQ(result.verdict, Verdict::inconclusive);
  EXPECT_THAT(result.summary, HasSubstr("--type"));
}

TEST(Explain, DoesNotGuess) {
  const Ran near = explain("trunc(a/b) a=148 b=37 --got 3");
  EXPECT_EQ(near.status, 3);
  EXPECT_THAT(near.result().as<ExplainDetails>().matches.value(), ElementsAre());
  EXPECT_THAT(near.result().summary, HasSubstr("within the documented error of approximate division"));
  EXPECT_THAT(causes_of(near.result()), ElementsAre("unknown"));
  EXPECT_THAT(causes_of(explain("a/b a=148 b=37 --got 4.5").result()), ElementsAre("unknown"));
}

TEST(Explain, NamesNoCauseWhereThePlainEvaluationIsRight) {
  for (const char* question :
       {"a/b a=6 b=2 --got 3", "a*b+c a=2 b=3 c=4 --got 10", "a+b+c a=1 b=2 c=3 --got 6",
        "a-b a=0x3f800001 b=1 --got 0x1p-23", "a*b a=1e30 b=1e30 --got inf", "sqrt(a) a=-1 --got nan",
        "1/(1+exp(x)) x=200 --got 0", "a*b a=1e-30 b=1e-30 --got 0"}) {
    const Result result = explain(question).result();
    EXPECT_EQ(result.verdict, Verdict::pass) << question;
    EXPECT_THAT(causes_of(result), ElementsAre()) << question;
  }
}

TEST(Explain, AFloorOfTheExactOrOfTheRoundedQuotientIsNoApproximateDivision) {
  const Ran ran = explain("floor(a/b) a=1 b=0x3dcccccd --got 9 10");
  EXPECT_EQ(ran.report.results.at(0).verdict, Verdict::allowed);
  EXPECT_EQ(ran.report.results.at(1).verdict, Verdict::pass);
  for (const Result& result : ran.report.results) EXPECT_THAT(causes_of(result), ElementsAre());
  EXPECT_NE(ran.report.results[0].digest, ran.report.results[1].digest);
}

TEST(Explain, NamesWhatThePlainEvaluationLosesItsAccuracyTo) {
  struct Case {
    const char* question;
    const char* kind;
    const char* location;
  };
  for (const Case& own :
       std::vector<Case>{{"(exp(2*x)-1)/(exp(2*x)+1) x=50 --got nan", "overflow", "exp(2*x)"},
                         {"(exp(2*x)-1)/(exp(2*x)+1) x=1e-10 --got 0", "cancellation", "exp(2*x) - 1"},
                         {"log(1+exp(x)) x=100000 --got inf", "overflow", "exp(x)"},
                         {"x/sqrt(x*x+y*y) x=1e30 y=1 --got 0", "overflow", "x*x"},
                         {"(a+b)/2 a=60000 b=60000 --type f16 --got inf", "overflow", "a + b"},
                         {"sqrt(x*x+y*y) x=1e-30 y=1e-30 --got 0", "underflow", "x*x"},
                         {"(a+b)-a a=1e8 b=1 --got 0", "cancellation", "a + b - a"},
                         {"sqrt(a-(a+b)+b) a=1 b=0x1.8p-24 --got nan", "cancellation", "a - (a + b)"}}) {
    const Result result = explain(own.question).result();
    ASSERT_THAT(causes_of(result), ElementsAre(own.kind)) << own.question;
    EXPECT_EQ(result.causes[0].location, own.location);
    EXPECT_EQ(result.causes[0].basis(), Basis::removed);
  }
}

TEST(Explain, SinglesOutNoneOfSeveralCausesThatGiveTheSameBits) {
  // An FMA and a double both keep the whole product.
  EXPECT_THAT(
      causes_of(explain("a*b+c a=0x1.000002p0 b=0x1.000002p0 c=-0x1.000004p0 --got 0x1p-46").result()),
      ElementsAre("contraction", "excess-precision"));
  // Flushing a gives 0, and so does multiplying it by c before dividing.
  EXPECT_THAT(causes_of(explain("a/b*c a=0x1p-140 b=0x1p-30 c=0x1p-20 --got 0").result()),
              ElementsAre("unknown"));
}

TEST(Explain, WarnsOfAShortDecimalAndDoesNotChooseBetweenItsValues) {
  const Result result = explain(rotation + " --got 4.04164").result();
  EXPECT_EQ(result.verdict, Verdict::inconclusive);
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("too short")));
}

TEST(Explain, TakesValuesAndExpressionsThatStartWithAMinus) {
  const Ran ran = explain("--got -inf -nan -a*b a=2 b=inf");
  EXPECT_EQ(ran.status, 2);  // "-a*b" can only be one more value there.
  EXPECT_EQ(explain("-a*b --got -inf a=2 b=inf").result().verdict, Verdict::pass);
}

TEST(Explain, SaysWhenItsSearchWasCut) {
  const Result result = explain("a*a+a*b+b*b+a*c+c*c+b*c+a/b+b/c+c/a+a*a*a a=3 b=5 c=7 --got 1").result();
  EXPECT_THAT(result.warnings, ::testing::Contains(HasSubstr("was cut")));
}

TEST(Explain, RefusesBadExpressionsWithThePlace) {
  for (const auto& [expression, message] : std::vector<std::pair<std::string, std::string>>{
           {"a*", "column 3"},
           {"(a", "expected ')'"},
           {"a+z", "z=VALUE"},
           {"sqr(a)", "'sqrt'"},
           {"fma(a,a)", "3 arguments"},
           {"a^2", "pow"},
           {std::string(5000, '(') + "a", "more than 64 deep"},
           {std::string(5000, '-') + "a", ""},
           {"a" + replaced(std::string(300, 'x'), "x", "+a"), "more than 256 operations"}}) {
    const Ran ran = lastbit({"explain", expression, "a=1", "--got", "1"});
    EXPECT_EQ(ran.status, 2) << expression.substr(0, 20);
    EXPECT_THAT(ran.errors, HasSubstr(message));
  }
}

}  // namespace
}  // namespace lastbit::test
