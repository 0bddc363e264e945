// Built-in probes on real hardware. Expected behaviour comes from the vendors' manuals and from hand-written
// kernels.
#include "tests/harness.h"

namespace lastbit::test {
namespace {

using Sweep = OnEachTarget;

TEST_P(Sweep, TheSurveyHasItsCoreFitsAScreenAndFindsNoFault) {
  const ScratchFolder scratch;
  const Ran ran =
      lastbit({"survey", "--target", GetParam(), "--json", scratch.path() / "survey.json"}, {"COLUMNS=120"});
  EXPECT_EQ(ran.status, 0) << ran.output;
  EXPECT_LE(lines_of(ran.output).size(), contains(ran.output, "Matrix instructions") ? 64U : 56U)
      << ran.output;
  const std::string json = read_file(scratch.path() / "survey.json");
  for (const std::string id : {"fmin.f32", "fmax.f32", "cast.f32.f16", "cast.f32.bf16", "contract.f32",
                               "fast-math", "spmv.csr.stream", "atomic-order"}) {
    EXPECT_THAT(json, HasSubstr('"' + id + '"'));
  }
}

TEST_P(Sweep, TheSurveysResultsAreTheSameWhenItsStagesAndSweepsOverlap) {
  const auto results = [](const char* jobs) {
    return on_target({"survey", "--inputs", "edges", "--inputs", "random", "--jobs", jobs}).report.results;
  };
  const std::vector<Result> one_by_one = results("1");
  EXPECT_THAT(one_by_one, ::testing::Contains(::testing::Field(&Result::id, "contract.f32")));
  EXPECT_TRUE(results("8") == one_by_one);
}

TEST_P(Sweep, CompareAndSelectIsAllowedAndStillCounted) {
  const Ran ran = on_target({"sweep", "fmin.f32", "--subject", "compare-select"});
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.result("nan-first").verdict, Verdict::pass);
  EXPECT_EQ(ran.result("nan-second").verdict, Verdict::allowed);
  EXPECT_EQ(ran.result("nan-second").mismatches, (1U << 24U) - 2);
  EXPECT_THAT(ran.result("edges").behaviour, HasSubstr("any NaN gives the second operand"));
}

TEST_P(Sweep, FastMathFlushesTheSubjectButNotTheReference) {
  const Ran ran = on_target({"sweep", "cast.f32.f64", "--subject", "static_cast", "--flags",
                             GetParam() == "cpu" ? "-ffast-math" : "--use_fast_math"});
  EXPECT_EQ(ran.result().verdict, Verdict::allowed);
  EXPECT_THAT(causes_of(ran.result()), ElementsAre("flush-to-zero:16777214"));
  EXPECT_EQ(ran.result().witnesses.at(0).expected, "0x36a0000000000000");
}

TEST_P(Sweep, ResultsDependOnTheSeedButNotOnTheThreads) {
  const auto results = [](const char* jobs, const char* seed) {
    return on_target({"sweep", "fmin.f32", "--subject", "compare-select", "--inputs", "random", "--jobs",
                      jobs, "--seed", seed})
        .report.results;
  };
  EXPECT_TRUE(results("1", "5") == results("3", "5"));
  EXPECT_FALSE(results("1", "5") == results("1", "6"));
}

LASTBIT_ON_EACH_TARGET(Sweep);

TEST(HostSweep, AnOutOfRangeCastIsDescribedAndAllowed) {
#if !defined(__x86_64__)
  GTEST_SKIP() << "needs x86";
#endif
  const Result result =
      lastbit_json({"sweep", "cast.f32.i32.rz", "--target", "cpu", "--subject", "static_cast"}).result();
  EXPECT_EQ(result.verdict, Verdict::allowed);
  EXPECT_EQ(result.behaviour, "cast.f32.i32.rz; out of range gives 0x80000000; NaN gives 0x80000000");
}

TEST(HostSweep, WithoutCudasHeadersThereAreStillBf16AndFp8SubjectsAndFp4IsUnavailable) {
  const Strings no_cuda{"CUDA_HOME=/nonexistent"};
  EXPECT_EQ(lastbit({"sweep", "cast.f32.bf16", "--target", "cpu", "--subject", "shift-*"}, no_cuda).status,
            0);
  const Result fp8 = lastbit_json({"sweep", "cast.f16.e5m2", "--target", "cpu"}, no_cuda).result();
  EXPECT_EQ(fp8.subject, "lastbit::cast");
  EXPECT_EQ(fp8.verdict, Verdict::pass);
  const Ran ran = lastbit_json({"sweep", "cast.f32.e2m1", "--target", "cpu"}, no_cuda);
  EXPECT_EQ(ran.status, 3);
  EXPECT_THAT(ran.result().summary, HasSubstr("cuda_fp4.h"));
}

TEST(GpuSweep, FindsWhatHandWrittenKernelsFoundOnHopper) {
  SKIP_UNLESS(has_gpu() && contains(lastbit({"targets", "--target", "cuda"}).output, "sm_90"),
              "an sm_90 GPU");
  const auto behaviour = [](const char* id, const char* subject) {
    return lastbit_json({"sweep", id, "--subject", subject, "--target", "cuda"})
        .report.results.at(0)
        .behaviour;
  };
  EXPECT_EQ(behaviour("fmin.f32", "fminf"),
            "minimum_number (IEEE 754-2019); two NaNs give 0x7fffffff; -0 < +0");
  EXPECT_THAT(behaviour("fmax.f32", "fmaxf"), HasSubstr("-0 < +0"));
  EXPECT_THAT(behaviour("fmin.f32", "fminf(x,x)"), HasSubstr("itself, unchanged"));
  EXPECT_THAT(behaviour("fmin.f64", "fmin"), HasSubstr("two NaNs give the second operand"));
  EXPECT_THAT(behaviour("cast.f32.f16", "__float2half_rn"), HasSubstr("NaN gives 0x7fff"));
  EXPECT_THAT(behaviour("cast.f32.bf16", "__float2bfloat16_rn"), HasSubstr("NaN gives 0x7fff"));
  EXPECT_THAT(behaviour("cast.f32.i32.rz", "static_cast"), HasSubstr("NaN gives 0x00000000"));
  EXPECT_THAT(behaviour("cast.f32.i64.rz", "static_cast"), HasSubstr("NaN gives 0x8000000000000000"));
  EXPECT_THAT(behaviour("cast.f64.i32.rz", "static_cast"), HasSubstr("NaN gives 0x80000000"));
  EXPECT_THAT(behaviour("cast.f32.e4m3fn.sat", "__nv_cvt_float_to_fp8"), HasSubstr("infinity gives 0x7e"));
  EXPECT_THAT(behaviour("cast.f32.e4m3fn", "__nv_cvt_float_to_fp8"), HasSubstr("infinity gives 0x7f"));
}

}  // namespace
}  // namespace lastbit::test
