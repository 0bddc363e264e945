// A sweep names a cause only where the evidence singles it out.
#include "tests/harness.h"

namespace lastbit::test {
namespace {

using ::testing::Contains;

using EarnedCauses = OnEachTarget;
LASTBIT_ON_EACH_TARGET(EarnedCauses);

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
