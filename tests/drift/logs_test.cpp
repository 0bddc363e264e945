#include "tests/harness.h"

namespace lastbit::test {
namespace {

class Logs : public WithFiles {
 protected:
  Result diff(const std::string& a, const std::string& b, const Strings& more = {}) {
    return lastbit_json(joined({"diff", file("a.log", a), file("b.log", b)}, more)).result();
  }
};

TEST_F(Logs, OneNumberWrittenInTwoWaysIsNoDifference) {
  for (const auto& [a, b] : std::vector<std::pair<std::string, std::string>>{{"x = 1.5", "x=0x1.8p+0"},
                                                                             {"1.5D+02 2.5d-1", "150 .25"},
                                                                             {"0.1234-100", "1.234e-101"},
                                                                             {"1,\"2.50\",3", "1, 2.5, +3"},
                                                                             {"0.1", "0.10000000000000001"},
                                                                             {"NaN -Infinity", "nan -inf"},
                                                                             {"a 1\r\n\r\nb 2",
                                                                              "\xef\xbb\xbf"
                                                                              "a\t1\nb   2\n"}}) {
    EXPECT_EQ(diff(a, b).verdict, Verdict::pass) << a;
  }
}

TEST_F(Logs, NoDifferenceHidesBehindADouble) {
  for (const auto& [a, b] : std::vector<std::pair<std::string, std::string>>{
           {"9007199254740992", "9007199254740993"},
           {"1.00000000000000000001", "1.00000000000000000002"},
           {"1e999", "2e999"},
           {"1e-999", "2e-999"},
           {"sum 0e12ab", "sum 0e13ab"},
           {"0.0", "-0.0"},
           {"nan", "-nan"},
           {"0x3f800000", "0x3f800001"},
           {"ok", "failed"},
           {"hash 007f", "hash 07f0"},
           {"0x1.0000000000000002p0", "0x1.0000000000000004p0"}}) {
    EXPECT_EQ(diff(a, b).verdict, Verdict::fail) << a;
  }
}

TEST_F(Logs, StepsAreCountedInTheFormatThatWasPrinted) {
  const Result single =
      diff("step 1 loss 0.5\nstep 2 loss 0.100000001\n", "step 1 loss 0.5\nstep 2 loss 0.100000016\n");
  EXPECT_EQ(single.as<DriftDetails>().first, 2);
  EXPECT_EQ(single.checked, 4);
  EXPECT_EQ(single.format, "f32");
  EXPECT_EQ(single.as<DriftDetails>().max_steps, 2);
  EXPECT_EQ(single.witnesses.at(0).expected, "0x3dcccccd");
  const Result wide = diff("0x1.0000000000001p+0", "1.0");
  EXPECT_EQ(wide.format, "f64");
  EXPECT_EQ(wide.as<DriftDetails>().max_steps, 1);
  EXPECT_EQ(diff("16777216", "16777218", {"--type", "f32"}).as<DriftDetails>().max_steps, 1);
  EXPECT_EQ(diff("\033[32m1.5\033[0m", "0x1.800002p0").as<DriftDetails>().max_steps, 1);
  EXPECT_EQ(diff("1.0", "1.0078125", {"--type", "bf16"}).as<DriftDetails>().max_steps, 1);
}

TEST_F(Logs, PatternsAllowForTheDigitsThatArePrinted) {
  EXPECT_EQ(diff("loss 0.1234", "loss 0.1235").behaviour, "last-bit noise");
  EXPECT_EQ(diff("loss 0.1234", "loss 0.1734").behaviour, "gross error");
  EXPECT_EQ(diff("1.0e-40 2", "0 2").behaviour, "subnormals flushed");
  EXPECT_EQ(diff("1e5", "2e5", {"--type", "f16"}).behaviour, "gross error");
  EXPECT_EQ(diff("0 2", "-0 2").behaviour, "signs of zero");
}

TEST_F(Logs, ALineThatOnlyOneHasDoesNotShiftTheRest) {
  const Result result = diff("a 1.5\nb 2.5\nc 3.5\n", "a 1.5\nwarning: slow\nwarning: hot\nb 2.5\nc 3.5\n");
  EXPECT_EQ(result.mismatches, 2);
  EXPECT_EQ(result.behaviour, "other words");
  EXPECT_EQ(result.witnesses.at(0).text, "only the second has line 2, 'warning: slow'");
}

TEST_F(Logs, TheyFallInStepAgainAtTheirVeryLastLines) {
  std::string longer;
  for (int lines = 1; lines < 200; lines *= 3) {
    while (std::ranges::count(longer, '\n') < lines) longer += "warning\n";
    EXPECT_EQ(diff("loss 1.5\n", longer + "loss 1.5\n").mismatches, lines);
    EXPECT_EQ(diff(longer + "loss 1.5\n", "note\nloss 1.5\n").mismatches, lines);
  }
}

TEST_F(Logs, ARowThatIsSpoiltOrDroppedCountsOnceAmongRowsOfOneShape) {
  const std::string table = "1,1.5\n2,2.5\n3,3.5\n4,4.5\n5,5.5\n";
  for (const char* instead : {"2,NA\n", "2,\n", "", "2,2.5\n9,9.5\n"})
    EXPECT_EQ(diff(table, replaced(table, "2,2.5\n", instead)).mismatches, 1) << instead;
  EXPECT_EQ(diff("0.5\n0.5\n0.5\n0.5\n0.5\n", "1.5\n1.5\n0.5\n0.5\n0.5\n").behaviour, "gross error");
}

TEST_F(Logs, IgnoredLinesAreDroppedButStillNumbered) {
  const std::string a = "Time: 12 ms\nsum 1.5\n";
  for (const char* pattern :
       {"^Time", R"(\d+ ms$)", "(?i)time", R"((?:Date|Time):[\s\d\-]+)", "[[:digit:]]+ ms"})
    EXPECT_EQ(diff(a, "sum 1.5\nTime: 9 ms\n", {"--ignore", pattern}).verdict, Verdict::pass) << pattern;
  EXPECT_EQ(diff(a, "Time: 9 ms\nsum 2.5\n", {"--ignore", "Time"}).as<DriftDetails>().first, 2);
  EXPECT_EQ(diff(a, a, {"--ignore", "."}).verdict, Verdict::inconclusive);
  EXPECT_THAT(lastbit({"diff", path("a.log"), path("b.log"), "--ignore", "("}).errors,
              HasSubstr("not a regular expression"));
}

}  // namespace
}  // namespace lastbit::test
