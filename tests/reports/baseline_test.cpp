#include "reports/comparison.h"
#include "reports/json.h"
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
  now.results.at(1).mismatches = 7;
  now.results.at(2).verdict = Verdict::unavailable;
  now.results.erase(now.results.begin() + 3);
  Strings summaries;
  for (const Result& change : compare_reports(stored, now).changes) summaries.push_back(change.summary);
  EXPECT_THAT(summaries, ElementsAre(HasSubstr("something else"), HasSubstr("from 0 to 7"),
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

TEST_F(Baseline, OneThatPowerShellSavedAsUtf16Opens) {
  std::string wide = "\xff\xfe";
  for (const char c : replaced(to_json(stored), "\n", "\r\n")) wide += {c, '\0'};
  EXPECT_TRUE(report_from_json(wide, "wide") == stored);
}

}  // namespace
}  // namespace lastbit::test
