#include "reports/compare/comparison.h"
#include "reports/json/json.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

class Baseline : public WithFiles {
 protected:
  Report stored = read_report("reports/baselines/h100.json");
  Report now = stored;
};

TEST_F(Baseline, VersionsRawFlagsDeviceNumbersOrderAndNewResultsAreNoChange) {
  now.environment.targets.at(0).compiler = "NVRTC 99";
  std::ranges::reverse(now.results);
  for (Result& result : now.results) {
    result.flags = "-lineinfo";
    result.target = "cuda:3";
    result.summary = "Other words.";
  }
  now.results.push_back({.id = "new.f32", .verdict = Verdict::pass});
  EXPECT_THAT(compare_reports(stored, now).changes, ElementsAre());
}

TEST_F(Baseline, AnotherBehaviourCountOrAMissingResultIsAChange) {
  now.results.at(0).behaviour = "something else";
  now.results.at(0).digest = "0123456789abcdef";
  now.results.at(1).mismatches = 7;
  now.results.at(2).verdict = Verdict::unavailable;
  now.results.erase(now.results.begin() + 3);
  Strings summaries;
  for (const Result& change : compare_reports(stored, now).changes) summaries.push_back(change.summary);
  EXPECT_THAT(summaries, ElementsAre(HasSubstr("something else"), HasSubstr("is now 7, and was 0"),
                                     StartsWith("Missing"), StartsWith("Missing")));
}

TEST_F(Baseline, DiffExitsWithOneOnlyForAChangeAndKeepsItShort) {
  EXPECT_EQ(lastbit({"diff", "reports/baselines/h100.json", file("same.json", to_json(now))}).status, 0);
  now.results.clear();
  const Ran ran = lastbit({"diff", "reports/baselines/h100.json", file("empty.json", to_json(now))});
  EXPECT_EQ(ran.status, 1);
  EXPECT_LT(lines_of(ran.output).size(), 10U);
}

TEST_F(Baseline, AKnownFailureIsAcceptedAndTheFileMayBeRewrittenInPlace) {
  const auto check = [&](const char* shift, const Strings& more) {
    Strings words{"check",    file("f.h", "unsigned f(unsigned short h) { return h << SHIFT; }") + ":f",
                  "--as",     "cast.bf16.f32",
                  "--target", "cpu",
                  "-D",       shift};
    append(words, more);
    return lastbit(words).status;
  };
  EXPECT_EQ(check("SHIFT=15", {"--json", path("lock.json")}), 1);
  EXPECT_EQ(check("SHIFT=15", {"--baseline", path("lock.json")}), 0);
  EXPECT_EQ(check("SHIFT=16", {"--baseline", path("lock.json"), "--json", path("lock.json")}), 1);
  EXPECT_EQ(check("SHIFT=16", {"--baseline", path("lock.json")}), 0);
}

TEST_F(Baseline, ReportsInWhichNothingRanAreNotTheSame) {
  for (Result& result : now.results) result.verdict = Verdict::unavailable;
  const std::string nothing = file("nothing.json", to_json(now));
  EXPECT_EQ(lastbit({"diff", nothing, nothing}).status, 3);
  EXPECT_EQ(lastbit({"explain", "a+a", "a=1", "--got", "2", "--baseline", nothing}).status, 3);
  now.results = {{.id = "add.f32", .verdict = Verdict::inconclusive},
                 {.id = "sub.f32", .verdict = Verdict::pass}};
  const std::string undecided = file("undecided.json", to_json(now));
  EXPECT_EQ(lastbit({"diff", undecided, undecided}).status, 3);
}

TEST_F(Baseline, AReleasedOneIsComparedByWhatItHoldsAndAsksToBeAcceptedAgain) {
  const Report released = read_report("tests/reports/samples/schema-1-merged.json");
  now = released;
  Result& mapped = *std::ranges::find_if(now.results, &Result::is<SweepDetails>);
  mapped.digest = "0123456789abcdef";
  const ReportComparison same = compare_reports(released, now);
  EXPECT_THAT(same.changes, ElementsAre());
  EXPECT_THAT(same.warnings, ::testing::SizeIs(1));
  std::vector<Region>& regions = mapped.edit<SweepDetails>().regions;
  std::swap(regions.at(0).mismatches, regions.at(1).mismatches);
  EXPECT_EQ(compare_reports(released, now).changes.size(), 1U);
}

TEST_F(Baseline, AFlushingMinOfAReleasedOneHasNotChangedByBeingNamed) {
  stored.results = {
      {.id = "fmin.f32", .verdict = Verdict::allowed, .behaviour = "no standard family; -0 < +0"}};
  now = stored;
  now.results[0].digest = "1";
  now.results[0].behaviour = "fmin (OpenCL), with subnormals flushed to zero; -0 < +0";
  EXPECT_THAT(compare_reports(stored, now).changes, ElementsAre());
  now.results[0].behaviour = "fmin (OpenCL); -0 < +0";
  EXPECT_EQ(compare_reports(stored, now).changes.size(), 1U);
}

TEST_F(Baseline, TheOrderOfVariablesIsNoChangeAndABoolTakesBothValues) {
  lastbit({"explain", "a+b", "a=1", "b=2", "--got", "3", "--json", path("sum.json")});
  EXPECT_EQ(lastbit({"explain", "a+b", "b=2", "a=1", "--got", "3", "--baseline", path("sum.json")}).status,
            0);
  const auto flags = [&](const std::string& otherwise, const std::string& option) {
    const std::string header =
        file("f.h", "float f(float a, bool keep) { return keep ? a : " + otherwise + "; }");
    return lastbit({"flags", header + ":f", "--flag-set", "default", "--target", "cpu", option,
                    path("lock.json")})
        .status;
  };
  EXPECT_EQ(flags("1", "--json"), 0);
  EXPECT_EQ(flags("2", "--baseline"), 1);
}

TEST_F(Baseline, OtherSamplesAreNotComparedUnlessEveryResultIsRight) {
  stored.results = {
      {.id = "right", .inputs = "random", .verdict = Verdict::pass, .mismatches = 0, .digest = "1"},
      {.id = "wrong", .inputs = "random", .verdict = Verdict::fail, .mismatches = 9, .digest = "1"}};
  now = stored;
  now.environment.seed += 1;
  for (Result& result : now.results) result.digest = "2";
  const std::vector<Result> changes = compare_reports(stored, now).changes;
  ASSERT_EQ(changes.size(), 1U);
  EXPECT_EQ(changes[0].id, "wrong");
  EXPECT_EQ(changes[0].verdict, Verdict::inconclusive);
}

TEST(Proofs, ABasisFollowsFromWhatWasObservedAndSurvivesJson) {
  for (const auto& [seen, basis] : std::vector<std::pair<Proof, std::optional<Basis>>>{
           {proof::Intervention{"-fmad=false", 5, 0}, Basis::removed},
           {proof::Intervention{"-fmad=false", 5, 1}, std::nullopt},
           {proof::Intervention{"-fmad=false", 0, 0}, std::nullopt},
           {proof::Replays{32, 2}, Basis::replayed},
           {proof::Replays{32, 1}, std::nullopt},
           {proof::Prediction{3, 3, 2}, Basis::matched},
           {proof::Prediction{3, 2, 0}, std::nullopt},
           {proof::Prediction{3, 3, 3}, std::nullopt},
           {proof::Reading{"FFMA"}, Basis::read_from_code}}) {
    const Report report{
        .results = {{.id = "x", .causes = {{.kind = CauseKind::contraction, .proof = seen}}}}};
    Result result = report_from_json(to_json(report), "written").results.at(0);
    EXPECT_TRUE(result == report.results[0]);
    EXPECT_EQ(result.causes[0].basis(), basis);
    withdraw_unproven_causes(result);
    EXPECT_EQ(result.causes[0].kind, basis ? CauseKind::contraction : CauseKind::unknown);
  }
}

TEST_F(Baseline, OneThatPowerShellSavedAsUtf16Opens) {
  std::string wide = "\xff\xfe";
  for (const char c : replaced(to_json(stored), "\n", "\r\n")) wide += {c, '\0'};
  const ScratchFolder folder;
  write_file(folder.path() / "wide", wide);
  EXPECT_TRUE(read_report(folder.path() / "wide") == stored);
}

}  // namespace
}  // namespace lastbit::test
