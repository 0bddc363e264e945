// HTML and JUnit as text. browser_test.py has Chromium and an XML parser read them.
#include "reports/html/markup.h"
#include "reports/html/page.h"
#include "reports/json/json.h"
#include "reports/junit.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

TEST(Markup, KeepsWellFormedTextAndReplacesTheRest) {
  EXPECT_EQ(Markup("a<b>&\"\xc3\xa9\xf0\x9f\x98\x80\n").str(), "a&lt;b&gt;&amp;\"\xc3\xa9\xf0\x9f\x98\x80\n");
  // A control, a lone byte, an overlong slash, a surrogate, U+FFFF and half a character.
  for (const char* bad : {"\x1b", "\xff", "\xc0\xaf", "\xed\xa0\x80", "\xef\xbf\xbf", "\xe2\x82"})
    EXPECT_EQ(replaced(Markup(bad).str(), "\xef\xbf\xbd", ""), "");
}

TEST(Page, MarksTheFieldsOfAWitnessAndTheBitsThatDiffer) {
  const Witness witness{{"0x7f800001"}, "0x7f80", "0x7fc0"};
  const std::string page = to_html(
      {.results = {{.id = "cast.f32.bf16", .verdict = Verdict::fail, .causes = {{.witness = witness}}}}});
  EXPECT_THAT(
      page,
      HasSubstr(
          R"(title="exponent">11111111</span><span class="fraction" title="fraction">00000000000000000000001<)"));
  EXPECT_THAT(page, HasSubstr(R"(title="fraction"><mark>1</mark>000000<)"));
}

TEST(Junit, HasAnOutcomeForEachVerdictAndWithABaselineFailsOnlyOnAChange) {
  Report report;
  for (const Verdict verdict :
       {Verdict::pass, Verdict::allowed, Verdict::unavailable, Verdict::inconclusive, Verdict::fail})
    report.results.push_back({.id = "same", .verdict = verdict});
  EXPECT_THAT(to_junit(report), HasSubstr(R"(tests="5" failures="1" errors="1" skipped="1")"));
  EXPECT_THAT(to_junit(report), ::testing::ContainsRegex(R"x(name="same \(5\)">\s*<failure)x"));
  report.changes.emplace();
  EXPECT_THAT(to_junit(report), HasSubstr(R"(tests="5" failures="0" errors="0" skipped="1")"));
  report.changes->push_back({.id = "same", .verdict = Verdict::fail});
  EXPECT_THAT(to_junit(report), HasSubstr(R"(tests="6" failures="1")"));
}

TEST_F(WithFiles, JoinedReportsKeepEachOnesStatus) {
  const auto stored = [&](const std::string& name, const Strings& command, int status) {
    EXPECT_EQ(lastbit(joined(command, {"--json", path(name)})).status, status) << name;
    EXPECT_EQ(lastbit({"report", path(name)}).status, status) << name;
    return path(name);
  };
  const std::string check = "tests/reports/samples/schema-1-check.json";
  const Strings explain{"explain", "a/a", "a=0x4545b542", "--got"};
  const std::string good = stored("good", joined(explain, {"1"}), 0);
  const std::string undecided = stored("undecided", joined(explain, {"0x12345678"}), 3);
  const std::string absent = stored("absent", {"sweep", "fmin.f32", "--target", "cuda:99"}, 3);
  const std::string accepted = stored("accepted", {"report", check, "--baseline", check}, 0);
  const std::string changed = stored("changed", {"report", good, "--baseline", check}, 1);
  // One routine runs, but another that was asked for does not apply.
  const Strings sparse{
      "sparse",     file("wide.mtx", "%%MatrixMarket matrix coordinate real general\n1 2 1\n1 2 3\n"),
      "--target",   "cpu",
      "--flag-set", "default",
      "--type",     "f32",
      "--kernel",   "spmv.csr.stream"};
  stored("named", joined(sparse, {"--kernel", "ic0*"}), 3);
  stored("targets", {"targets"}, 0);
  EXPECT_EQ(lastbit({"report", path("targets")}).output, lastbit({"targets"}).output);
  for (const auto& [other, status] : {std::pair{undecided, 3}, {absent, 3}, {accepted, 0}, {changed, 1}})
    EXPECT_EQ(lastbit({"report", good, other}).status, status) << other;
  EXPECT_EQ(
      lastbit({"report", accepted, "tests/reports/samples/schema-1-solve.json", "--junit", path("x")}).status,
      1);
  EXPECT_THAT(read_file(path("x")), HasSubstr("<failure"));
}

TEST(StoredReports, AreShownAgainWithTheirResultsAndTheirStatus) {
  const std::string check = "tests/reports/samples/schema-1-check.json";
  const Ran ran = lastbit({"report", check});
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.output, HasSubstr("nan-handling"));
  EXPECT_EQ(lastbit({"report", check, "--baseline", check}).status, 0);
  EXPECT_THAT(lastbit({"report", check, check}).errors, HasSubstr("one report"));
  const Ran survey = lastbit({"report", "reports/baselines/h100.json"}, {"COLUMNS=120"});
  EXPECT_EQ(survey.status, 0);
  EXPECT_LE(lines_of(survey.output).size(), 64U);
  Report shorter = read_report("reports/baselines/h100.json");
  std::erase_if(shorter.results, [](const Result& result) { return result.is<SumDetails>(); });
  const ScratchFolder scratch;
  write_file(scratch.path() / "shorter.json", to_json(shorter));
  const Ran without_matrix_units = lastbit({"report", scratch.path() / "shorter.json"}, {"COLUMNS=120"});
  EXPECT_EQ(without_matrix_units.status, 0);
  EXPECT_LE(lines_of(without_matrix_units.output).size(), 56U);
  EXPECT_EQ(lastbit_json({"report", "reports/baselines/h100.json", check}).report.results.size(),
            lastbit_json({"report", "reports/baselines/h100.json"}).report.results.size() + 1);
}

}  // namespace
}  // namespace lastbit::test
