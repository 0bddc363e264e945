#include <fmt/core.h>

#include <random>

#include "drift/data/data_diff.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

class Logs : public WithFiles {
 protected:
  Result diff(const std::string& a, const std::string& b, const Strings& more = {}) {
    return lastbit_json(joined({"diff", file("a.log", a), file("b.log", b)}, more)).result();
  }

  drift::Comparison compare(const std::string& a, const std::string& b,
                            const drift::LogOptions& options = {}) {
    return drift::compare_logs(file("a.log", a), file("b.log", b), options);
  }

  void expect_each(Verdict verdict, const std::vector<std::pair<std::string, std::string>>& pairs) {
    for (const auto& [a, b] : pairs) {
      EXPECT_EQ(name_of(compare(a, b).result.verdict), name_of(verdict)) << a << " against " << b;
      EXPECT_EQ(name_of(compare(b, a).result.verdict), name_of(verdict)) << b << " against " << a;
    }
  }
};

TEST_F(Logs, ACommaIsReadAsTheLogShows) {
  expect_each(Verdict::fail, {{"x 1,05", "x 1,5"},
                              {"0,001", "0,1"},
                              {"a;b\n0,001;2,5", "a;b\n0,1;2,5"},
                              {"a,b\n1,50", "a,b\n1,5"},
                              {"1,50,2", "1,5,2"},
                              {"shape (1,50)", "shape (1,5)"},
                              {"loss 0.5 shape 1,50", "loss 0.5 shape 1,5"},
                              {"n 1,000,001", "n 1,001"},
                              {"n 1,005.5", "n 1,050.5"},
                              {"x -0,5", "x 0,5"},
                              {"1 005", "1 5"}});
  expect_each(Verdict::pass, {{"x 1,50", "x 1,5"},
                              {"x 1,5e-3", "x 0.0015"},
                              {"a;b\n1,500;2,5", "a;b\n1,5;2,50"},
                              {"a;b\n1.234,5;2,5", "a,b\n1234.5,2.5"},
                              {"a,b\n\"1,234.5\",2", "a,b\n1234.5,2"},
                              {"0,001\n1,50", "0,0010\n1,5"},
                              {"total 1,234,567", "total 1234567"},
                              {"1.5,2.50", "1.50, 2.5"}});
}

TEST_F(Logs, ACommaThatCouldMeanTwoThingsDecidesNothing) {
  expect_each(Verdict::inconclusive, {{"1,50\n2,25", "1,5\n2,25"},
                                      {"x 1,500", "x 1,5"},
                                      {"x 1,234", "x 1234"},
                                      {"x 1,234", "x 1.234"},
                                      {"dims 3,4", "dims 3, 4"},
                                      {"12:00:01,50", "12:00:01,5"},
                                      {"1.500;2,5", "1,5;2,5"}});
  EXPECT_EQ(diff("1,50", "1,5", {"--decimal-mark", "comma"}).verdict, Verdict::pass);
  EXPECT_EQ(diff("1,50", "1,5", {"--decimal-mark", "point"}).verdict, Verdict::fail);
  EXPECT_EQ(diff("1,50\n7", "1,5\n8").verdict, Verdict::fail);
}

TEST_F(Logs, AValueInAnotherColumnIsNotTheSame) {
  expect_each(Verdict::fail, {{"a\tb\tc\n1.5\t\t2.5", "a\tb\tc\n1.5\t2.5\t"},
                              {"a\tb\n\t1.5", "a\tb\n1.5"},
                              {"1 2\t3", "1\t2 3"},
                              {"one\ntwo\nthree\n1\t\t2", "one\ntwo\nthree\n1\t2\t"},
                              {"1,,2", "1,2,"},
                              {"\"a,b\",c", "a,\"b,c\""},
                              {"\"1 2\" 3", "1 \"2 3\""},
                              {"1 \"\" 2", "1 2 \"\""},
                              {"5\" pipe", "5 pipe"}});
  expect_each(Verdict::inconclusive, {{"aaa   bbb   ccc\n1.5         2.5", "aaa   bbb   ccc\n1.5   2.5"}});
  expect_each(Verdict::pass, {{"a\tb\n1.5\t", "a\tb\n1.5"},
                              {"\"New York\",1.5", "New York,1.5"},
                              {"a\tb\tc\n1\t\t2", "a,b,c\n1,,2"},
                              {"aaa   bbb\n1.5   2.5", "aaa   bbb\n 1.5    2.5"}});
}

TEST_F(Logs, CaseCountsUnlessTheWholeWordIsHexInOneCase) {
  expect_each(Verdict::fail, {{"b64 3fA9c2d1/Qx=", "b64 3Fa9C2d1/Qx="},
                              {"b64 3fa9c2d1/Qx=", "b64 3FA9C2D1/Qx="},
                              {"Qx+3fa9c2d1", "Qx+3FA9C2D1"},
                              {"3fA9c2d1", "3Fa9C2d1"}});
  expect_each(Verdict::pass, {{"sum=3FA9C2D1,", "sum=3fa9c2d1,"}, {"0x3F800000", "0x3f800000"}});
}

TEST_F(Logs, HashesIdsVersionsAndUnitsAreNotTakenForEqualNumbers) {
  expect_each(Verdict::fail, {{"crc 0e123456", "crc 0e654321"},
                              {"0e12", "0e13"},
                              {"12340e10", "01234e11"},
                              {"12340e100", "123400e99"},
                              {"hash 10e2", "hash 1000"},
                              {"007", "7"},
                              {"0012ab", "12ab"},
                              {"1.10.0", "1.1.0"},
                              {"1.2.30", "1.2.3"},
                              {"v1.10", "v1.1"},
                              {"version: 1.10", "version: 1.1"},
                              {"01.10.2024", "01.1.2024"},
                              {"9007199254740993", "9007199254740992.0"},
                              {"0.1", "0.100000000000000000001"},
                              {"0.10000000000000000", "0.10000000000000001"},
                              {"0x1p+2000", "0x1p+3000"},
                              {"0x1.00000000000008p0", "1"},
                              {"3+4", "3 4"},
                              {"5 ms", "5 s"}});
  expect_each(Verdict::pass, {{"1e5", "100000"},
                              {"25e3", "2.5E+04"},
                              {"007.50", "7.5"},
                              {"0.1", "0.1000000000000000055511"},
                              {"5e-324", "4.9406564584124654e-324"},
                              {"1.5ms", "1.50 ms"},
                              {"\xe2\x88\x92"
                               "1.5",
                               "-1.5"},
                              {"3F8A12BC", "3f8a12bc"}});
}

TEST_F(Logs, RandomTablesAreTheSameInEveryStyleUnlessACellChanges) {
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto written = [&](const std::vector<int>& cells) {
    const char separator = ",;\t"[random() % 3];
    const bool has_commas = separator != ',' && random() % 2 == 0;
    std::string text = fmt::format("a{0}b{0}c\n0.25{0}0.5{0}0.0625\n", separator);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (cells[i] != 0) text += fmt::format("{:.{}f}", cells[i] / 1000.0, 4 + (random() % 3));
      text += i % 3 == 2 ? '\n' : separator;
    }
    return has_commas ? replaced(text, ".", ",") : text;
  };
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<int> cells(6);
    for (std::size_t i = 0; i < cells.size(); ++i)
      cells[i] = i % 3 == 1 && random() % 2 == 0 ? 0 : std::array{1, 10, 100, 1500, -1050}[random() % 5];
    const std::string first = written(cells);
    const drift::Comparison same = compare(first, written(cells));
    ASSERT_EQ(same.result.verdict, Verdict::pass) << first;
    ASSERT_EQ(same.sides[0].digest, same.sides[1].digest) << first;
    const std::size_t place = random() % 5;
    cells[place] == cells[place + 1] ? void(cells[place] *= 10) : std::swap(cells[place], cells[place + 1]);
    ASSERT_EQ(compare(first, written(cells)).result.verdict, Verdict::fail) << first;
  }
}

TEST_F(Logs, AChecksumInF64DoesNotChangeHowTheOtherNumbersAreCounted) {
  const Result result = diff("loss 8.418807029724121\nweights 118986.38002767411\n",
                             "loss 8.41881275177002\nweights 118986.38112345678\n");
  EXPECT_EQ(result.format, "f32");
  EXPECT_EQ(result.as<DriftDetails>().max_steps, 6);
  EXPECT_EQ(result.behaviour, "last-bit noise");
  EXPECT_EQ(diff("118986.38002767411", "118986.38112345678").behaviour, "gross error");
  EXPECT_THAT(causes_of(diff("0.000", "-0.000")), ElementsAre("unknown:1"));
}

TEST_F(Logs, AMaskHidesPartOfALineAndKeepsTheRest) {
  const Strings mask{"--mask", R"(\d\d:\d\d:\d\d)"};
  EXPECT_EQ(diff("12:00:01 loss 0.5", "12:00:09 loss 0.50", mask).verdict, Verdict::pass);
  EXPECT_EQ(diff("12:00:01 loss 0.5", "12:00:09 loss 0.6", mask).mismatches, 1);
  EXPECT_EQ(diff("loss 0.5", "loss 0.6", {"--mask", "[0-9.]*"}).verdict, Verdict::inconclusive);
  EXPECT_EQ(diff("epoch 3\n12:00:01 loss 0.5", "epoch 3\n12:00:09 loss 0.6", {"--ignore", mask[1]}).verdict,
            Verdict::inconclusive);
  EXPECT_EQ(diff("[a] 0.5 [b]", "[c] 0.6 [d]", {"--mask", R"(\[.*?\])"}).mismatches, 1);
  EXPECT_EQ(diff("id7 0.5", "id8 0.5", {"--mask", "id|id[0-9]"}).verdict, Verdict::pass);  // The longer wins.
  const std::string raw = file("a.bin", std::string(4, '\0'));
  EXPECT_EQ(lastbit({"diff", raw, raw, "--type", "f32", "--mask", "x"}).status, 2);
}

TEST_F(Logs, ABaselineNoticesAChangeOnEitherSide) {
  for (const std::string name : {"log", "bin"}) {
    const auto status = [&](const std::string& a, const std::string& b, const Strings& more) {
      return lastbit(joined({"diff", file("a." + name, a), file("b." + name, b), "--type", "f32"}, more))
          .status;
    };
    const Strings baseline{"--baseline", path("lock.json")};
    status("1.5\n2.5\n", "1.6\n2.6\n", {"--json", baseline[1]});
    EXPECT_EQ(status("1.5\n2.5\n", "1.6\n2.6\n", baseline), 0);
    EXPECT_EQ(status("1.5\n2.5\n", "1.6\n9.6\n", baseline), 1);
    status("1.5\n", "1.5\n", {"--json", baseline[1]});
    EXPECT_EQ(status("2.5\n", "2.5\n", baseline), 1);
  }
}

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

// Lines are read some thousands at a time, and equal ones are parsed once for both logs.
TEST_F(Logs, LongOnesAreCountedAsEachIsAlone) {
  std::string a;
  std::string b;
  for (int step = 0; step < 9000; ++step) {
    const std::string line = fmt::format("step {} loss {}.25 took 3 ms\n", step, step);
    a += line;
    b += step % 1000 == 7 ? replaced(line, ".25", ".75") : line;
    if (step % 2047 == 0) b += "saved\n\n";
  }
  const drift::Comparison both = compare(a, b);
  EXPECT_EQ(both.tally[drift::DifferenceKind::words].count, 5);
  EXPECT_EQ(both.tally.differing(), 9 + 5);
  EXPECT_EQ(both.tally.checked, (3 * 9000) + 5);
  EXPECT_EQ(both.sides[1].reals, 9000);
  EXPECT_EQ(both.sides[1].incidental, 9000);
  EXPECT_EQ(both.sides[0].digest, compare(a, "other").sides[0].digest);
  EXPECT_EQ(both.sides[1].digest, compare("other", b).sides[1].digest);
}

TEST_F(Logs, LongOnesFallInStepWhereFewLinesAreKeptOrNoneIsEqual) {
  std::string sparse;
  std::string dense;
  std::string noisy;
  for (int step = 0; step < 300; ++step) {
    for (int i = 0; i < 100; ++i) {
      sparse += "debug\n";
      noisy += fmt::format("x {}.500001\n", (step * 100) + i);
    }
    sparse += fmt::format("loss {}.5\n", step);
    dense += fmt::format("loss {}.{}\n", step, step == 299 ? 7 : 5);
  }
  const drift::Comparison kept = compare(sparse, dense, {.filter = {{"debug"}, {}}});
  EXPECT_EQ(kept.tally.checked, 300);
  EXPECT_EQ(kept.tally.differing(), 1);
  const drift::Comparison all = compare(noisy, replaced(noisy, ".500001", ".500002"));
  EXPECT_EQ(all.tally.checked, 30000);
  EXPECT_EQ(all.tally.differing(), 30000);
  EXPECT_EQ(all.tally[drift::DifferenceKind::words].count, 0);
}

// Baselines hold these digests, so the points at which the text is replaced by its hash must stay.
TEST(Digest, WhatIsPendingIsHashedOnceItReaches64KiB) {
  std::mt19937_64 random(5);
  drift::Digest digest;
  std::string pending;
  for (int piece = 0; piece < 200'000; ++piece) {
    const double value = piece;
    if (random() % 4 == 0) {
      const std::string text(random() % (piece % 5000 == 0 ? 100'000 : 9), 'w');
      digest.add(text);
      pending += text;
    } else {
      digest.add('d', value);
      pending.append("d").append(reinterpret_cast<const char*>(&value), sizeof value);
    }
    if (pending.size() >= 65536) pending = hash_of(pending);
  }
  EXPECT_EQ(digest.text(), hash_of(pending));
}

TEST_F(Logs, ADecimalNumberHasTheValueThatStrtodGives) {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 20000; ++trial) {
    const std::string text =
        fmt::format("{}.{}e{}", random() >> (32 + (random() % 32)), random() >> (32 + (random() % 32)),
                    static_cast<int>(random() % 70) - 35);
    ASSERT_EQ(drift::scan_number(text).value().value, std::strtod(text.c_str(), nullptr)) << text;
  }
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
