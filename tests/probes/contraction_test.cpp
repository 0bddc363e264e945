#include <set>

#include "tests/harness.h"

namespace lastbit::test {
namespace {

class Contraction : public OnEachTarget {
 protected:
  void SetUp() override {
#if defined(__x86_64__)
    SKIP_UNLESS(__builtin_cpu_supports("fma"), "a processor with FMA");
#endif
    OnEachTarget::SetUp();
  }
};

TEST_P(Contraction, WhichProductIsFusedDependsOnTheCaller) {
  std::set<std::string> behaviours;
  for (const Result& result : on_target({"sweep", "contract.f32", "--subject", "a*b+c*d"}).report.results) {
    behaviours.insert(result.behaviour);
    EXPECT_EQ(result.as<ContractionDetails>().confirmed, GetParam() == "cpu" ? 1U << 20U : 1U << 30U);
  }
  EXPECT_THAT(behaviours, ElementsAre("fma(a, b, c*d)", "fma(c, d, a*b)"));
}

TEST_P(Contraction, EveryProbeIsIdentifiedAndConfirmedAndThePinsHold) {
  const Ran ran = on_target({"sweep", "contract.*"});
  EXPECT_EQ(ran.status, 0);
  EXPECT_GE(ran.report.results.size(), 68U);
  for (const Result& result : ran.report.results) {
    EXPECT_TRUE(result.as<ContractionDetails>().confirmed) << result.id << " " << result.subject;
    EXPECT_TRUE(contains(result.subject, " (") || result.verdict == Verdict::pass) << result.subject;
  }
}

TEST_P(Contraction, NothingIsFusedWhenItIsTurnedOff) {
  const Ran ran =
      on_target({"sweep", "contract.f64", "--flag-set", GetParam() == "cpu" ? "contract-off" : "no-fmad"});
  EXPECT_GE(ran.report.results.size(), 34U);
  for (const Result& result : ran.report.results) {
    // GCC 12's vectoriser fuses a sum and a difference side by side even so.
    const bool side_by_side = GetParam() == "cpu" && contains(result.behaviour, ";");
    EXPECT_TRUE(result.verdict == Verdict::pass || (side_by_side && result.verdict == Verdict::fail))
        << result.subject;
  }
}

TEST(HostContraction, AWiderFormatIsNotTakenForAFusion) {
  SKIP_UNLESS(find_program("clang++-19"), "clang++-19");
  const Ran ran = lastbit_json({"sweep", "contract.f16", "--subject", "a*b+c (inlined)", "--target", "cpu",
                                "--compiler", "clang++-19", "--flags", "-ffp-contract=off -mno-avx512fp16"});
  EXPECT_THAT(causes_of(ran.result()), ElementsAre(StartsWith("excess-precision")));
}

TEST_P(Contraction, APinThatDoesNotHoldFailsAndARareDeviationIsNotConfirmed) {
  const auto with_fmaf_as = [&](const std::string& body) {
    const std::string header = file("fake.h", "#include <math.h>\n#define fmaf(x, y, z) (" + body + ")\n");
    return on_target({"sweep", "contract.f32", "--subject", "fmaf(a,b,c*d)", "--flags", "-include " + header})
        .result()
        .verdict;
  };
  EXPECT_EQ(with_fmaf_as("fmaf(c, d, x * y)"), Verdict::fail);
  EXPECT_EQ(with_fmaf_as("x > 1.0f && x < 1.001f ? 0.0f : fmaf(x, y, z)"), Verdict::inconclusive);
}

LASTBIT_ON_EACH_TARGET(Contraction);

}  // namespace
}  // namespace lastbit::test
