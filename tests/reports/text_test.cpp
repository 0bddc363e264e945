// How findings read: their order, their width, and what they leave out.
#include <random>

#include "causes/remedies.h"
#include "reports/compare/comparison.h"
#include "reports/json/json.h"
#include "reports/text/views.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

Result fused_finding() {
  return {.id = "bisect",
          .verdict = Verdict::fail,
          .summary = "It changed.",
          .mismatches = 600,
          .causes = {{.kind = CauseKind::contraction,
                      .proof = proof::Intervention{"-fmad=false", 522, 0},
                      .count = 522,
                      .detail = "a product is fused",
                      .location = "a.cu:9",
                      .remedy = "pin it",
                      .witness = Witness{.text = "1 gave 2"}}},
          .kernel = "void cub::DeviceScanKernel<Policy<(int)4>, float*>(float*, int)"};
}

std::size_t widest_line(const std::string& text) {
  std::size_t widest = 0;
  for (const std::string& line : lines_of(text)) widest = std::max(widest, line.size());
  return widest;
}

TEST(FindingText, SaysWhatWhereHowLargeWhyHowWeKnowAndWhatToDo) {
  EXPECT_THAT(to_text({.results = {fused_finding()}}, {}), StartsWith(R"(fail     bisect: DeviceScanKernel
         It changed.
         Where:     a.cu:9
         Example:   1 gave 2
         Affects:   522 inputs
         Cause:     FMA contraction. A product is fused.
         Evidence:  Confirmed: the difference goes away with -fmad=false.
         Fix:       Pin it.
)"));
}

TEST(FindingText, KeepsWholeNamesWhereShortOnesWouldClashOrAreNotWanted) {
  Report report{.results = {fused_finding()}};
  EXPECT_THAT(to_text(report, {.verbose = true}), HasSubstr("Policy<(int)4>"));
  report.results.push_back(fused_finding());
  report.results.back().kernel = "void cub::DeviceScanKernel<double>(double*)";
  const std::string text = to_text(report, {});
  EXPECT_THAT(text, HasSubstr("DeviceScanKernel<double>"));
  EXPECT_EQ(text.find("It changed."), text.rfind("It changed.")) << "equal findings share one block";
}

TEST(FindingText, ShortensNamesAsAProfilerDoes) {
  EXPECT_EQ(short_name("void at::native::(anonymous namespace)::softmax<float, 4>(float*)"), "softmax");
  EXPECT_EQ(short_name("std::enable_if<!(false), void>::type internal::gemvx::kernel<int>(Params<int>)"),
            "kernel");
  EXPECT_EQ(short_name("Vec::operator<(Vec) const"), "Vec::operator<(Vec) const");
  EXPECT_EQ(short_name("main"), "main");
}

TEST(TextTables, FitTheWidthAndLoseNoWord) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<Strings> rows(1 + (random() % 4), Strings(2 + (random() % 12)));
    Strings words;
    for (Strings& row : rows) {
      for (std::string& cell : row) {
        for (auto count = 1 + (random() % 6); count > 0; --count)
          cell += (cell.empty() ? "" : " ") + words.emplace_back("w" + std::to_string(random()));
      }
    }
    const TextStyle style{.width = 50 + (random() % 80)};
    const std::string text = table(rows, style);
    ASSERT_LE(widest_line(text), style.width) << text;
    for (const std::string& word : words) ASSERT_THAT(text, HasSubstr(word));
  }
}

TEST(SurveyText, OpensWithSurprisesThatFollowFromItsResults) {
  Report report = read_report("reports/baselines/h100.json");
  for (const std::size_t width : {80, 120}) EXPECT_LE(widest_line(to_text(report, {.width = width})), width);
  EXPECT_THAT(surprises_in(report.results).front(), HasSubstr("fma(a, b, c*d) or fma(c, d, a*b)"));
  std::erase_if(report.results, [](const Result& result) {
    return result.verdict != Verdict::pass || result.inputs == "constants";
  });
  EXPECT_THAT(surprises_in(report.results), ElementsAre());
}

TEST(Rewording, TripsNoBaseline) {
  const Report before = read_report("reports/baselines/h100.json");
  Report after = before;
  for (Result& result : after.results) {
    result.summary = "Other words.";
    if (!result.digest.empty()) result.behaviour += " in other words";
    for (Cause& cause : result.causes) cause.detail = cause.remedy = cause.allowed_by = "other words";
    for (Witness& witness : result.witnesses) witness.text = "other words";
  }
  EXPECT_EQ(compare_reports(before, after).changes.size(), 0);
  after.results.front().digest = "0123456789abcdef";
  EXPECT_EQ(compare_reports(before, after).changes.size(), 1);
}

TEST(Remedies, NameOnlyWhatThatToolchainHas) {
  for (std::size_t number = 0; number < cause_names.size(); ++number) {
    const auto fix = [&](Toolchain toolchain) {
      return remedy_for(static_cast<CauseKind>(number), toolchain);
    };
    EXPECT_THAT(fix(Toolchain::host), Not(::testing::ContainsRegex("-fmad|-ftz|-prec-|use_fast_math")));
    EXPECT_THAT(fix(Toolchain::nvidia), Not(::testing::ContainsRegex("-ffp|-fno-|-ffast|-fsigned")));
    for (const Toolchain python : {Toolchain::triton, Toolchain::pytorch})
      EXPECT_THAT(fix(python), Not(::testing::ContainsRegex(" -|lastbit::")));
  }
  EXPECT_THAT(remedy_for(CauseKind::contraction, toolchain_of_kernel("add", "ops.py:12")),
              HasSubstr("enable_fp_fusion"));
  EXPECT_THAT(remedy_for(CauseKind::contraction, toolchain_of_kernel("_Z3addPf", "add.cu:12")),
              HasSubstr("-fmad=false"));
  EXPECT_THAT(remedy_for(CauseKind::atomic_order, toolchain_of_kernel("_ZN2at6native9indexFuncEv", "")),
              HasSubstr("use_deterministic_algorithms"));
}

TEST(Spelling, IsSuggestedOnlyWhenItIsClose) {
  const Strings names{"sqrt", "tanpi", "fmin", "fmax"};
  EXPECT_EQ(did_you_mean("sqtr", names), " Did you mean 'sqrt'?");
  for (const char* far : {"torch.clamp_min", "relu", "x", ""}) EXPECT_EQ(did_you_mean(far, names), "") << far;
}

TEST(Help, GivesEachCommandAnExampleWithinEightyColumns) {
  for (const std::string_view name : maker_names) {
    const std::string command(name == "several" ? "report" : name);
    const Ran ran = lastbit({command, "--help"}, {"COLUMNS=80"});
    EXPECT_THAT(ran.output, HasSubstr("Example:\n  lastbit " + command));
    EXPECT_LE(widest_line(ran.output), 80) << ran.output;
  }
}

}  // namespace
}  // namespace lastbit::test
