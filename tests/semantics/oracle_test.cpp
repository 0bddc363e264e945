// Checks the MPFR reference against implementations that share nothing with it.
#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <bit>
#include <cfenv>
#include <cmath>
#include <random>
#include <sstream>

#include "semantics/cast_rule.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

using namespace formats;

class MlDtypes : public ::testing::TestWithParam<std::string> {};

TEST_P(MlDtypes, AgreesWithTheReferenceBothWays) {
  SKIP_UNLESS(std::filesystem::exists(helper_path("venv/bin/python")),
              "the Python that scripts/test installs");
  const Finished oracle =
      run({.words = {helper_path("venv/bin/python"), "tests/semantics/ml_dtypes_oracle.py", GetParam()}});
  ASSERT_TRUE(oracle.succeeded()) << oracle.errors;
  std::istringstream lines(oracle.output);
  std::string from;
  std::string to;
  std::uint64_t input = 0;
  std::uint64_t result = 0;
  int count = 0;
  for (; lines >> from >> to >> input >> result; ++count) {
    const CastRule rule{find_format(from), find_format(to)};
    const Value expected = evaluate(rule, {rule.from, input}).value;
    ASSERT_TRUE(acceptable({rule.to, result}, expected))
        << from << " " << full_text({rule.from, input}) << ": " << result << " against " << expected.bits;
  }
  EXPECT_GT(count, 20000);
}

INSTANTIATE_TEST_SUITE_P(Reference, MlDtypes,
                         ::testing::Values("f16", "bf16", "e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e2m3",
                                           "e3m2", "e2m1", "e8m0"),
                         [](const auto& instance) { return instance.param; });

#if defined(__x86_64__)
template <int mode>
__attribute__((target("f16c"))) std::uint64_t f16c(std::uint32_t bits) {
  return static_cast<std::uint16_t>(
      _mm_cvtsi128_si32(_mm_cvtps_ph(_mm_set_ss(std::bit_cast<float>(bits)), mode)));
}

TEST(Reference, AgreesWithF16cInEveryModeAtEveryBoundaryPayloadsIncluded) {
  SKIP_UNLESS(__builtin_cpu_supports("f16c"), "F16C");
  for (std::uint32_t mark = 0; mark < 1U << 20; ++mark) {
    const std::uint32_t exponent = mark >> 11U & 0xffU;
    if ((exponent < 100 || exponent > 144) && mark % 61 != 0) continue;
    for (const std::uint32_t bits : {(mark << 12U) - 1, mark << 12U, (mark << 12U) + 1}) {
      const auto reference = [&](Rounding mode) {
        return evaluate({&f32, &f16, mode}, {&f32, bits}).value.bits;
      };
      ASSERT_EQ(reference(Rounding::nearest_even), f16c<_MM_FROUND_TO_NEAREST_INT>(bits)) << bits;
      ASSERT_EQ(reference(Rounding::toward_zero), f16c<_MM_FROUND_TO_ZERO>(bits)) << bits;
      ASSERT_EQ(reference(Rounding::upward), f16c<_MM_FROUND_TO_POS_INF>(bits)) << bits;
      ASSERT_EQ(reference(Rounding::downward), f16c<_MM_FROUND_TO_NEG_INF>(bits)) << bits;
    }
  }
}
#endif

TEST(Reference, AgreesWithTheProcessorOnWideFormatsInEveryMode) {
  std::mt19937_64 random(2);
  for (const auto& [mode, hardware] : {std::pair{Rounding::nearest_even, FE_TONEAREST},
                                       {Rounding::toward_zero, FE_TOWARDZERO},
                                       {Rounding::upward, FE_UPWARD},
                                       {Rounding::downward, FE_DOWNWARD}}) {
    for (int i = 0; i < 20000; ++i) {
      const volatile auto whole = static_cast<std::int64_t>(random() << (random() % 64)) >> (random() % 64);
      const volatile double wide =
          std::ldexp(static_cast<double>(whole), static_cast<int>(random() % 340) - 220);
      std::fesetround(hardware);
      const volatile auto narrowed = static_cast<float>(wide);
      const volatile auto converted = static_cast<float>(whole);
      const volatile long long rounded = std::llrint(wide);
      std::fesetround(FE_TONEAREST);
      const Value input{&f64, std::bit_cast<std::uint64_t>(double{wide})};
      ASSERT_EQ(evaluate({&f64, &f32, mode}, input).value.bits,
                std::bit_cast<std::uint32_t>(float{narrowed}));
      ASSERT_EQ(evaluate({&i64, &f32, mode}, {&i64, static_cast<std::uint64_t>(whole)}).value.bits,
                std::bit_cast<std::uint32_t>(float{converted}));
      if (const Rounded result = evaluate({&f64, &i64, mode}, input); !result.out_of_range) {
        ASSERT_EQ(result.value.bits, static_cast<std::uint64_t>(rounded));
      }
    }
  }
}

}  // namespace
}  // namespace lastbit::test
