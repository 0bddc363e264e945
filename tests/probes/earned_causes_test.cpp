// A sweep names a cause only where the evidence singles it out.
#include "tests/harness.h"

namespace lastbit::test {
namespace {

using ::testing::Contains;
using ::testing::IsSubsetOf;
using ::testing::IsSupersetOf;

class EarnedCauses : public OnEachTarget {
 protected:
  Strings kinds(const std::string& function, const std::string& id) {
    return kinds_of(
        check("#include <math.h>\n" + function, id, {"--inputs", "edges", "--max-ulp", "4"}).result());
  }
};
LASTBIT_ON_EACH_TARGET(EarnedCauses);

TEST_P(EarnedCauses, AnIntermediateOverflowUnderflowOrCancellationIsCalledThat) {
  EXPECT_THAT(
      kinds("float f(float x) { float e = expf(2 * x); return (e - 1) / (e + 1); }", "tanh.f32"),
      ::testing::UnorderedElementsAre("cancellation", "overflow", "invalid-operation", "signed-zero"));
  EXPECT_THAT(kinds("float f(float x) { return logf(1 + x); }", "log1p.f32"),
              ::testing::UnorderedElementsAre("cancellation", "signed-zero"));
  const Strings of_hypot = kinds("float f(float x, float y) { return sqrtf(x * x + y * y); }", "hypot.f32");
  EXPECT_THAT(of_hypot, IsSupersetOf({"underflow", "overflow"}));
  EXPECT_THAT(of_hypot, Not(Contains("cancellation")));
}

TEST_P(EarnedCauses, TheSameSymptomsFromABranchHaveNoSuchCause) {
  EXPECT_THAT(
      kinds("float f(float x) { return x > 100 ? NAN : fabsf(x) < 1e-3f ? 0 * x : tanhf(x); }", "tanh.f32"),
      ElementsAre("unknown"));
  // The overflow happens, and is not why.
  EXPECT_THAT(
      kinds("float f(float x) { volatile float e = x * x; return e > 1e30f ? NAN : tanhf(x); }", "tanh.f32"),
      ElementsAre("unknown"));
}

TEST_P(EarnedCauses, AnotherFunctionIsNoApproximation) {
  EXPECT_THAT(kinds("float f(float a, float b) { return a / b * 3; }", "div.f32"),
              Not(Contains("approximate-division")));
  EXPECT_THAT(kinds("float f(float x) { return x * 0; }", "sin.f32"), IsSubsetOf({"unknown", "signed-zero"}));
  EXPECT_THAT(kinds_of(check("unsigned f(unsigned short) { return 0; }", "cast.f16.f32").result()),
              ElementsAre("unknown"));
}

TEST_P(EarnedCauses, GrossErrorsAreNotFoldedIntoAnApproximationOrBlamedOnSpecialInputs) {
  EXPECT_THAT(kinds("float f(float x) { return sinf(x); }", "tan.f32"), ElementsAre("unknown"));
  EXPECT_THAT(kinds("float f(float x) { return x < -2 ? -1000.f : expf(x) * 1.001f; }", "exp.f32"),
              IsSupersetOf({"approximate-function", "unknown"}));
  EXPECT_THAT(kinds("float f(float a, float b) { return a - b; }", "add.f32"), ElementsAre("unknown"));
}

TEST_P(EarnedCauses, AFlushThatLeadsToAnInvalidOperationIsAFlush) {
  const Strings flags{"--inputs", "edges", "--flags", GetParam() == "cpu" ? "-mdaz-ftz" : "-ftz=true"};
  EXPECT_THAT(kinds_of(check("float f(float a, float b) { return a * b; }", "mul.f32", flags).result()),
              ElementsAre("flush-to-zero"));
}

TEST_P(EarnedCauses, UnclearedLowBitsOfATf32AreToldFromWrongRounding) {
  // An f16 is exact in tf32, so only the low bits of the first are wrong.
  const auto widening = [&](const std::string& junk) {
    return check(
               "#include <lastbit/lastbit.h>\nunsigned f(lastbit::f16 x) { const float y = "
               "lastbit::cast<float>(x);\n"
               "  return *(const unsigned*)(const char*)&y ^ (y == y && y != 0 ? " +
                   junk + " : 0); }",
               "cast.f16.tf32", {"--flags", GetParam() == "cpu" ? "-fno-strict-aliasing" : ""})
        .result();
  };
  const Result unclean = widening("(x.bits & 0xfff) | 0x1000");
  // All but the 2 zeros and the 2,046 NaNs.
  EXPECT_THAT(causes_of(unclean), ElementsAre("excess-precision:63488"));
  EXPECT_THAT(unclean.behaviour, StartsWith("cast.f16.tf32, except that the low 13 bits are not cleared"));
  EXPECT_THAT(kinds_of(widening("0x4001")), Not(Contains("excess-precision")));
}

TEST(EarnedCausesOnAmd, AMinThatFlushesStillHasItsFamilyAndOnlyTheFlagAllowsTheFlush) {
  SKIP_UNLESS(can_model("gfx803"), "Clang and LLVM");
  const Result result = lastbit_json({"sweep", "fmin.f32", "--subject", "fminf", "--inputs", "edges",
                                      "--target", "amdgpu:gfx803"})
                            .result();
  EXPECT_THAT(result.behaviour,
              StartsWith("minimum_number (IEEE 754-2019), with subnormals flushed to zero"));
  ASSERT_THAT(kinds_of(result), ElementsAre("flush-to-zero"));
  for (const Cause& cause : result.causes) EXPECT_THAT(cause.allowed_by, HasSubstr("flush-denormals"));
}

}  // namespace
}  // namespace lastbit::test
