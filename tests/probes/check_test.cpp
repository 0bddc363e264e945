// Faulty functions get the right counts, witnesses and causes. Counts come from closed forms.
#include "tests/harness.h"

namespace lastbit::test {
namespace {

class Check : public OnEachTarget {
 protected:
  // f32 to bf16, right but for `change`, which may set `r` from the input's bits `u`.
  Ran bf16_with(const std::string& change, const Strings& more = {}) {
    return check(
        "unsigned short f(unsigned u) {\n"
        "  unsigned r = ((u & 0x7fffffff) > 0x7f800000 ? u | 0x400000 : u + 0x7fff + (u >> 16 & 1)) >> "
        "16;\n" +
            change + "\n  return r;\n}\n",
        "cast.f32.bf16", more);
  }
};

class WorkedCases : public OnEachTarget {
 protected:
  void SetUp() override {
    SKIP_UNLESS(std::filesystem::exists(shared("cases/functions")), "../shared");
    OnEachTarget::SetUp();
  }
  static Result failing(const std::string& name, const std::string& id, const std::string& inputs = "all") {
    const Ran ran = on_target({"check", shared("cases/functions/" + name + ".h:f"), "--as", id});
    EXPECT_EQ(ran.status, 1);
    return ran.result(inputs);
  }
};

TEST_P(WorkedCases, NaNsBecomeInfinity) {
  const Result result = failing("bf16_nan_to_inf", "cast.f32.bf16");
  EXPECT_THAT(causes_of(result), ElementsAre("nan-handling:131070"));
  EXPECT_EQ(result.checked, 1ULL << 32U);
  EXPECT_THAT(result.witnesses.at(0).inputs, ElementsAre("0x7f800001"));
  EXPECT_EQ(result.witnesses[0].got + " " + result.witnesses[0].expected, "0x7f80 0x7fc0");
}

TEST_P(WorkedCases, LostSubnormalsDoNotHideLostNaNs) {
  const Result result = failing("f16_subnormal_and_nan", "cast.f32.f16");
  EXPECT_THAT(causes_of(result), ElementsAre("flush-to-zero:184549374", "nan-handling:16382"));
  EXPECT_THAT(result.witnesses.at(0).inputs, ElementsAre("0x33000001"));
}

TEST_P(WorkedCases, EarlySaturationDoesNotHideTies) {
  const Result result = failing("e4m3_early_sat_half_up", "cast.f32.e4m3fn.sat");
  EXPECT_THAT(causes_of(result), ElementsAre("rounding-mode:120", "overflow:11534336"));
  EXPECT_THAT(result.witnesses.at(0).inputs, ElementsAre("0x3a800000"));
}

TEST_P(WorkedCases, ACastThatDoesNotSaturateIsNamedAsTheOtherRule) {
  const Result result = failing("e4m3_no_saturate", "cast.f32.e4m3fn.sat");
  EXPECT_EQ(result.mismatches, 1999634432U);
  EXPECT_THAT(result.behaviour, StartsWith("cast.f32.e4m3fn;"));
  EXPECT_THAT(result.witnesses.at(0).inputs, ElementsAre("0x43e80001"));
}

TEST_P(WorkedCases, TheSignOfZeroDependsOnOrder) {
  const Result result = failing("max_zero_order", "maximum.f32", "edges");
  EXPECT_THAT(causes_of(result), ElementsAre("signed-zero:1"));
  EXPECT_THAT(result.witnesses.at(0).inputs, ElementsAre("0x80000000", "0x00000000"));
}

TEST_P(Check, ARightFunctionPasses) {
  const Ran ran = bf16_with("");
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.result().mismatches, 0U);
  EXPECT_EQ(ran.result().exhaustive, true);
}

TEST_P(Check, OneWrongInputIsCaughtAtEitherEndAndAtEveryKindOfSeam) {
  // The ends; a task's last input and the next one's first; a tile's second, third and a middle one.
  for (const std::string input :
       {"0x00000000", "0xffffffff", "0x3f80ffff", "0x80000000", "0x40000801", "0x40000802", "0x40000d39"}) {
    const Ran ran = bf16_with("if (u == WRONG) r = 0x1234;", {"-DWRONG=" + input});
    EXPECT_EQ(ran.status, 1) << input;
    EXPECT_EQ(ran.result().mismatches, 1U) << input;
    EXPECT_THAT(ran.result().witnesses.at(0).inputs, ElementsAre(input));
  }
}

TEST_P(Check, AStrayWrongNeighbourIsNotCalledARoundingMode) {
  EXPECT_THAT(causes_of(bf16_with("if (u == 0x3f808000) ++r;").result()), ElementsAre("unknown:1"));
}

TEST_P(Check, TruncationIsNamedAndDoesNotHideOneStrayResult) {
  const Result result = bf16_with("if ((u & 0x7fffffff) <= 0x7f800000) r = u >> 16;").result();
  EXPECT_THAT(result.behaviour, StartsWith("cast.f32.bf16.rz;"));
  // Of each step's inputs, 0x7fff lie above the tie, and every other tie rounds up.
  EXPECT_THAT(causes_of(result),
              ElementsAre("rounding-mode:" + std::to_string(2 * (0x7f80 * 0x7fffULL + 0x7f80 / 2))));
  EXPECT_THAT(
      causes_of(bf16_with("if ((u & 0x7fffffff) <= 0x7f800000) r = u == 0x41000001 ? 7 : u >> 16;").result()),
      ElementsAre(StartsWith("rounding-mode"), "unknown:1"));
}

TEST_P(Check, ResultsThatDifferFromInputToInputAreAllCounted) {
  EXPECT_EQ(bf16_with("if (u & 1) r = (u & 0x7fffffff) > 0x7f800000 ? 5 : r ^ 0x8000;").result().mismatches,
            1ULL << 31U);
}

TEST_P(Check, RoundingThroughF32IsNamedAsRoundingTwice) {
  const Ran ran = check(R"(#include <cstring>
unsigned short f(double x) {
  float y = (float)x;
  unsigned u;
  memcpy(&u, &y, 4);
  return (y != y ? u | 0x400000 : u + 0x7fff + (u >> 16 & 1)) >> 16;
})",
                        "cast.f64.bf16");
  const Result& result = ran.result("boundaries");
  EXPECT_EQ(result.exhaustive, false);
  EXPECT_THAT(causes_of(result), ElementsAre(StartsWith("double-rounding")));
  EXPECT_THAT(result.behaviour, HasSubstr("rounded twice, through f32"));
}

TEST_P(Check, FlushedInputsAreNamed) {
  const Result result =
      check("unsigned f(unsigned short h) { return (h & 0x7f80 ? h : h & 0x8000) << 16; }", "cast.bf16.f32")
          .result();
  EXPECT_THAT(causes_of(result), ElementsAre("flush-to-zero:254"));
}

TEST_P(Check, RoundingToNearestInPlaceOfUpwardIsNoFlush) {
  EXPECT_THAT(
      kinds_of(
          check("float f(double x) { return x; }", "cast.f64.f32.ru", {"--inputs", "boundaries"}).result()),
      ElementsAre("rounding-mode"));
}

TEST_P(Check, OneFaultGetsOneCause) {
  // f16 to e5m2 drops the low byte. Each row changes how it rounds the magnitude `m`.
  const auto causes = [&](const std::string& rounded) {
    return causes_of(check("unsigned char f(unsigned short h) { const unsigned m = h & 0x7fff, even = (m + "
                           "0x7f + (m >> 8 & 1)) >> 8;\n"
                           " return (h >> 8 & 0x80) | (m > 0x7c00 ? 0x7f : " +
                               rounded + "); }",
                           "cast.f16.e5m2")
                         .result());
  };
  EXPECT_THAT(causes("even"), ElementsAre());
  EXPECT_THAT(causes("((m & ~0x3f) + 0x7f + (m >> 8 & 1)) >> 8"), ElementsAre(StartsWith("rounding-mode")));
  EXPECT_THAT(causes("m < 0x400 ? (m + 0x80) >> 8 : even"), ElementsAre("underflow:4"));
  EXPECT_THAT(causes("even > 0x77 ? 0x77 : even"), ::testing::Each(StartsWith("overflow")));
  EXPECT_THAT(causes_of(check("unsigned f(unsigned short h) { return h & 0x7f80 || !(h & 0x7f) ? h << 16 : "
                              "(h | 0x80) << 16; }",
                              "cast.bf16.f32")
                            .result()),
              ElementsAre("underflow:254"));
}

TEST_P(Check, ComparingBitsAsIntegersIsNotCalledFlushing) {
  const Ran ran =
      check("int f(int a, int b) { return a < b ? a : b; }", "minimum.f32", {"--inputs", "edges"});
  EXPECT_THAT(causes_of(ran.result()), ::testing::Each(Not(StartsWith("flush"))));
}

TEST_P(Check, AnUndefinedConversionIsAllowedButAWrongRoundingIsNot) {
  const std::string source =
      "int f(float x) { return x >= -2147483648.f && x < 2147483648.f ? (int)x : -7; }";
  const Ran allowed = check(source, "cast.f32.i32.rz");
  EXPECT_EQ(allowed.status, 0);
  EXPECT_EQ(allowed.result().verdict, Verdict::allowed);
  EXPECT_EQ(check(source, "cast.f32.i32.rz.sat").status, 1);
  EXPECT_THAT(check(source, "cast.f32.i32").result().behaviour, StartsWith("cast.f32.i32.rz;"));
}

TEST_P(Check, AMinThatQuietsSignallingNaNsFailsAsFminAndIsNamedMinnum) {
  const Ran ran = check(R"(
unsigned f(unsigned a, unsigned b) {
  const unsigned x = a & 0x7fffffff, y = b & 0x7fffffff;
  if (x > 0x7f800000 && x < 0x7fc00000) return a | 0x400000;
  if (y > 0x7f800000 && y < 0x7fc00000) return b | 0x400000;
  if (x > 0x7f800000) return b;
  if (y > 0x7f800000) return a;
  return (a >> 31 ? ~a : a | 0x80000000) < (b >> 31 ? ~b : b | 0x80000000) ? a : b;
})",
                        "fmin.f32");
  EXPECT_THAT(causes_of(ran.result("nan-second")), ElementsAre("nan-handling:8388606"));
  EXPECT_THAT(ran.result("random").behaviour, ::testing::AllOf(StartsWith("minnum"), HasSubstr("-0 < +0")));
}

TEST_P(Check, OneWrongPairOfHalvesIsCaught) {
  const Ran ran = check(R"(
unsigned short f(unsigned short a, unsigned short b) {
  const unsigned short x = a & 0x8000 ? ~a : a | 0x8000, y = b & 0x8000 ? ~b : b | 0x8000;
  if ((a & 0x7fff) > 0x7c00 || (b & 0x7fff) > 0x7c00) return 0x7fff;
  return (x < y) != (a == 0x1234 && b == 0x4321) ? a : b;
})",
                        "minimum.f16", {"--inputs", "all"});
  EXPECT_EQ(ran.result().mismatches, 1U);
  EXPECT_THAT(ran.result().witnesses.at(0).inputs, ElementsAre("0x1234", "0x4321"));
}

TEST_P(Check, ACrashIsAFailureWithItsInput) {
  const Ran ran = bf16_with("if (u == 0x00123456) *(volatile int*)8 = 1;");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.result().summary, HasSubstr("crashed"));
  EXPECT_THAT(ran.result().witnesses.at(0).inputs, ElementsAre("0x00123456"));
}

TEST_P(Check, AHangIsUndecidedWithItsInput) {
  const Ran ran = check(
      "__device__ volatile int stop;\nunsigned f(unsigned short h) { while (h == 0x1234 && !stop) {} return "
      "h << 16; }",
      "cast.bf16.f32", {"--timeout", "1"});
  EXPECT_EQ(ran.status, 3);
  EXPECT_THAT(ran.result().summary, HasSubstr("did not return"));
  EXPECT_THAT(ran.result().witnesses.at(0).inputs, ElementsAre("0x1234"));
}

TEST_P(Check, AFunctionThatPrintsDoesNotSpoilTheJson) {
  EXPECT_EQ(check("#include <cstdio>\nunsigned f(unsigned short h) { if (h == 1) printf(\"hello\\n\"); "
                  "return h << 16; }",
                  "cast.bf16.f32")
                .result()
                .verdict,
            Verdict::pass);
}

TEST_P(Check, AnEditToAnIncludedHeaderIsNotHiddenByTheCache) {
  const std::string source = "#include <shift.h>\nunsigned f(unsigned short h) { return h << SHIFT; }";
  file("include/shift.h", "#define SHIFT 16\n");
  EXPECT_EQ(check(source, "cast.bf16.f32", {"-I", path("include")}).status, 0);
  file("include/shift.h", "#define SHIFT 15\n");
  EXPECT_EQ(check(source, "cast.bf16.f32", {"-I", path("include")}).status, 1);
}

LASTBIT_ON_EACH_TARGET(Check);
LASTBIT_ON_EACH_TARGET(WorkedCases);

}  // namespace
}  // namespace lastbit::test
