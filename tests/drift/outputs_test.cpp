// Where `repeat` looks for a program's results, and what it takes for noise.
#include "reports/json/json.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

class Outputs : public WithFiles {
 protected:
  // A shell command, in a folder of its own, in which lastbit is on PATH.
  Finished shell(const std::string& command) {
    std::filesystem::create_directories(path("work"));
    return run({.words = {"bash", "-c", command},
                .folder = path("work"),
                .environment = {"PATH=" + helper_path("").string() + ":" + environment_variable("PATH")}});
  }

  // $$ is another number in each run.
  Result repeat(const std::string& script, const Strings& options = {}) {
    std::filesystem::remove_all(path("work"));
    return result_of(
        shell("lastbit repeat --runs 3 --json - " + join_words(joined(options, {"--", "sh", "-c", script}))));
  }

  static Result result_of(const Finished& ran) {
    return report_from_json(ran.output, ran.errors).results.at(0);
  }

  void expect_each(Verdict verdict, const Strings& scripts) {
    for (const std::string& script : scripts) {
      const Result result = repeat(script);
      EXPECT_EQ(name_of(result.verdict), name_of(verdict)) << script << "\n" << result.summary;
    }
  }
};

TEST_F(Outputs, ResultsThatVaryOutsideStandardOutputFail) {
  const std::string elsewhere = quote_word(path("elsewhere.txt"));
  expect_each(Verdict::fail,
              {"echo Starting; echo loss 0.$$ >&2", "echo epoch 3; echo $(date +%T) loss 0.$$ >&2",
               "echo correct $$ >&2", "echo saved 1 file; mkdir -p out; echo 0.$$ >out/result.txt",
               "echo saved; echo 0.$$ >" + elsewhere, "echo saved; echo 0.$$ >result-$$.txt",
               "echo saved; echo 0.$$ >>results.log", R"(echo saved; printf '\0\1%d' $$ >weights.bin)"});
}

TEST_F(Outputs, NoiseBesideSteadyResultsPasses) {
  expect_each(Verdict::pass,
              {"echo 1.5; echo took 0.$$ s >&2; echo worker $$ >&2; echo $$ >run.pid",
               "echo 42; echo using /tmp/run.$$x >&2; echo real 0.$(printf %02d $(($$ % 100))) >&2",
               "echo sum 42; date +%s.%N >&2; echo elapsed: 0.$$ >&2",
               "echo $(date +%FT%T.%N) loss 0.5 $$ tokens/s >&2",
               R"(printf '\r %d%%|##| 1/9 [00:01, loss=0.%d]\r100%%|##| 9/9 loss=0.5\n' 1 $$ >&2)",
               "printf 'step,loss,step_time\\n1,0.5,0.%d\\n' $$ >metrics.csv",
               "test -f log || echo loss >log; echo 0.5 >>log",
               "echo 1.5; test -f cache || { echo fetched 0.5 of it >&2; echo 0.$$ >cache; }"});
}

TEST_F(Outputs, APassNeedsNumbersAndNoDoubt) {
  expect_each(Verdict::inconclusive,
              {"echo done", "echo done; echo took 0.$$ s >&2", R"(echo done; printf '\r50%%\r100%%\n' >&2)",
               "echo lr 0.001; echo loss 0.$$ >&2", "echo lr 0.001; echo 0.$$ >out.txt",
               "echo lr 0.001; echo 3 1 $$ >classes.txt", "echo epoch 3; echo correct $$ >&2"});
  const std::string stamped = "echo epoch 3; echo 12:00:01 loss 0.$$";
  EXPECT_EQ(repeat(stamped, {"--ignore", R"(\d\d:\d\d)"}).verdict, Verdict::inconclusive);
  EXPECT_EQ(repeat(stamped, {"--mask", R"(\d\d:\d\d:\d\d)"}).verdict, Verdict::fail);
  EXPECT_EQ(repeat("echo 1.5; echo 0.$$ >&2", {"--output", "-"}).verdict, Verdict::pass);
  EXPECT_EQ(repeat("echo 42; echo noise 0.$$", {"--ignore", "noise"}).verdict, Verdict::pass);
}

TEST_F(Outputs, AVaryingChecksumIsNoNoiseButAnIdOrAnAddressIs) {
  expect_each(Verdict::inconclusive,
              {"echo lr 0.5; echo bits 0x3f8$$ >res.txt", "echo lr 0.5; printf 'state ab%014x' $$ >&2",
               "echo lr 0.5; echo checksum $$ >&2"});
  expect_each(Verdict::pass, {"echo lr 0.5; printf 'object at 0x7f%010x' $$ >&2",
                              "echo lr 0.5; printf 'process id %d, worker %09d' $$ $$ >&2",
                              "echo lr 0.5; date +%Y%m%d-%H%M%S.%N >&2",
                              "echo lr 0.5; echo bits 0x3f800000 worker $$ >res.txt"});
}

TEST_F(Outputs, TheDigestHoldsASteadyBitPattern) {
  const auto digest = [&](const std::string& bits) {
    return repeat("echo lr 0.5; echo worker $$ bits " + bits + " >res.txt").digest;
  };
  EXPECT_EQ(digest("0x3f800000"), digest("0x3f800000"));
  EXPECT_NE(digest("0x3f800000"), digest("0x4f800000"));
}

TEST_F(Outputs, APassSaysWhereVaryingTimingsWereLeftOut) {
  EXPECT_THAT(repeat("echo 1.5; echo period 2.$$ s >log.txt").warnings, ElementsAre(HasSubstr("log.txt")));
  EXPECT_TRUE(repeat("echo 1.5; echo period 2.5 s >log.txt").warnings.empty());
}

TEST_F(Outputs, APassSaysWhatWasCompared) {
  const Result result = repeat("echo 1.5; echo 2.5 >&2; echo 3.5 4.5 >out.txt");
  EXPECT_THAT(result.as<DriftDetails>().compared,
              ElementsAre("standard output", "standard error", "out.txt"));
  EXPECT_THAT(result.as<DriftDetails>().numbers, ElementsAre("1.5", "2.5", "3.5", "4.5"));
  EXPECT_EQ(result.checked, 4);
}

TEST_F(Outputs, TheDigestHoldsTheResultsAndNoNoise) {
  const auto digest = [&](const std::string& loss) {
    return repeat("echo run $$ lr 0.1; echo took 0.$$ s, loss " + loss + " >&2", {"--mask", R"(run \d+)"})
        .digest;
  };
  EXPECT_EQ(digest("1.5"), digest("1.50"));
  EXPECT_NE(digest("1.5"), digest("2.5"));
  EXPECT_EQ(repeat("echo 0.$$").digest, "");
  const Finished changed = shell(
      "echo echo 1.5 >p; lastbit repeat --json r.json -- sh p && lastbit repeat --baseline r.json -- sh p && "
      "echo echo 2.5 >p && ! lastbit repeat --baseline r.json -- sh p");
  EXPECT_TRUE(changed.succeeded()) << changed.output;
}

TEST_F(Outputs, AFileThatSomethingElseWritesIsNotHeldAgainstTheProgram) {
  const Finished ran = shell(
      "while :; do echo 0.$RANDOM >new; mv new other.txt; sleep 0.01; done >/dev/null 2>&1 & "
      "lastbit repeat --json - -- sh -c 'sleep 0.1; echo 42'; kill $!");
  EXPECT_EQ(result_of(ran).verdict, Verdict::pass);
}

TEST_F(Outputs, EveryRunGetsWhatWasPipedInOrNoneIsJudged) {
  EXPECT_THAT(result_of(shell("echo 1.5 | lastbit repeat --json - -- cat")).as<DriftDetails>().numbers,
              ElementsAre("1.5"));
  EXPECT_EQ(describe_status(shell("seq 100000 | lastbit repeat -- wc -l").status), "exited with status 2");
  EXPECT_TRUE(shell("seq 100000 | lastbit repeat -- echo 1.5").succeeded());
}

TEST_F(Outputs, EndlessOutputIsAResult) {
  const Result result = result_of(shell("lastbit repeat --json - -- yes 1.5"));
  EXPECT_EQ(result.verdict, Verdict::inconclusive);
  EXPECT_LT(result.summary.size(), 1000);
}

}  // namespace
}  // namespace lastbit::test
