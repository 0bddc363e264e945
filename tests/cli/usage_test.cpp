#include "tests/harness.h"

namespace lastbit::test {
namespace {

using Usage = WithFiles;

TEST_F(Usage, AMistakeExitsWithTwoAndSaysWhatToDo) {
  for (const auto& [arguments, message] : std::vector<std::pair<Strings, std::string>>{
           {{}, "name a command"},
           {{"swep"}, "did you mean 'sweep'"},
           {{"sweep"}, "PATTERN"},
           {{"sweep", "fmin.f23"}, "did you mean 'fmin.f"},
           {{"sweep", "fmin.f32", "--subject", "fminff"}, "did you mean 'fminf'"},
           {{"sweep", "fmin.f32", "--inputs", "nans"}, "nan-first"},
           {{"sweep", "fmin.f32", "--target", "gpu"}, "unknown target"},
           {{"sweep", "fmin.f32", "--jobs", "0"}, "--jobs"},
           {{"sweep", "fmin.f32", "--seed", "-1"}, "--seed"},
           {{"sweep", "fmin.f32", "--timeout", "nan"}, "--timeout"},
           {{"sweep", "fmin.f32", "--target", "cpu", "--flags", "-fnonsense"}, "rejects the flags"},
           {{"sweep", "fmin.f32", "--json", path("no/such.json")}, "cannot write"},
           {{"check", "missing.h:f", "--as", "fmin.f32"}, "cannot read 'missing.h'"},
           {{"check", "CMakeLists.txt", "--as", "fmin.f32"}, "FILE:FUNCTION"},
           {{"check", "CMakeLists.txt:f();", "--as", "fmin.f32"}, "not the name of a function"},
           {{"flags", "--flag-set", "fastmath"}, "did you mean 'fast-math'"},
           {{"flags", "--target", "cpu", "--flag-set", "no-fmad"}, "another compiler"},
           {{"flags", "--build", "make"}, "both --build and --run"},
           {{"flags", "--build", "make", "--run", "./x"}, "{flags}"},
           {{"diff", "reports/baselines/h100.json", "CMakeLists.txt"}, "as a lastbit report"},
           {{"survey", "--baseline", "missing.json"}, "cannot read"},
           {{"list", "zzz"}, "did you mean"}}) {
    const Ran ran = lastbit(arguments);
    EXPECT_EQ(ran.status, 2) << join_words(arguments);
    EXPECT_THAT(ran.errors, HasSubstr(message));
    EXPECT_EQ(ran.output, "");
  }
}

TEST_F(Usage, NoReportIsWrittenOverAnInput) {
  const std::string own = file("12:00.h", "mine");
  for (const Strings& command : {Strings{"check", own + ":space::f", "--as", "fmin.f32"},
                                 {"flags", own + ":f"},
                                 {"list", "--junit", own},
                                 {"sweep", "fmin.f32", "--resume", own},
                                 {"inspect", "README.md", own},
                                 {"diff", own, "README.md"},
                                 {"sparse", "poisson2d:3", own},
                                 {"solve", own},
                                 {"solve", "poisson2d:3", "--rhs", own},
                                 {"report", own}}) {
    EXPECT_THAT(lastbit(joined(command, {"--html", own})).errors, HasSubstr("needs a file of its own"))
        << join_words(command);
  }
  EXPECT_EQ(read_file(own), "mine");
}

TEST_F(Usage, AMissingGpuIsAResultAndTheOtherTargetStillRuns) {
  const Ran ran = lastbit_json({"sweep", "fmin.f32", "--subject", "fminf", "--inputs", "edges", "--target",
                                "cuda:99", "--target", "cpu"});
  EXPECT_EQ(ran.status, 3);
  ASSERT_EQ(ran.report.results.size(), 2U);
  EXPECT_EQ(ran.report.results[0].verdict, Verdict::unavailable);
  EXPECT_THAT(ran.report.results[0].summary, HasSubstr("GPU"));
  EXPECT_LE(ran.report.results[1].verdict, Verdict::allowed);
}

TEST_F(Usage, TargetsAndListSucceedAnywhere) {
  EXPECT_THAT(lastbit({"targets"}).output, ::testing::ContainsRegex("^cpu +usable"));
  EXPECT_EQ(lastbit({"targets"}).status, 0);
  EXPECT_THAT(lastbit({"list", "cast.f32.f16*"}).output, HasSubstr("__float2half_rz"));
  EXPECT_EQ(lastbit({"check", "--help"}).status, 0);
}

TEST_F(Usage, WithoutATerminalThereIsNoProgressBarAndNoColour) {
  const Ran ran = lastbit({"sweep", "fmin.f32", "--target", "cpu", "--subject", "fminf"});
  EXPECT_EQ(ran.errors, "");
  EXPECT_THAT(ran.output, Not(HasSubstr("\033")));
}

TEST_F(Usage, ACacheThatCannotBeWrittenCostsOnlyTime) {
  EXPECT_EQ(lastbit({"sweep", "fmin.f32", "--target", "cpu", "--subject", "fminf", "--inputs", "edges"},
                    {"LASTBIT_CACHE=/proc/none"})
                .status,
            0);
}

}  // namespace
}  // namespace lastbit::test
