// However a sweep is divided or interrupted, its results are those of a plain run.
#include <nlohmann/json.hpp>
#include <random>

#include "probes/spread/portion.h"
#include "probes/spread/spread.h"
#include "reports/json/json.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

// Mismatches in a min, packed lanes, a sampled cast, a function judged by MPFR, and jobs that cannot be
// divided.
const Strings mixed_sweep =
    split_words("sweep minnum.f64 cast.f64.i32 cast.f16.e5m2 add.e5m2 exp2.f64 contract.f32.f16 --seed 5");

// Wrong on NaNs, and on a sprinkling of other inputs.
constexpr const char* faulty_bf16 = R"(unsigned short f(unsigned u) {
  return ((u + 0x7fff + (u >> 16 & 1)) >> 16) ^ ((u & 0x1fffffff) == 0x12345678);
})";

class Spreading : public OnEachTarget {
 protected:
  Strings faulty_check() { return {"check", file("f.h", faulty_bf16) + ":f", "--as", "cast.f32.bf16"}; }

  Strings shards_of(const Strings& command, int count, const std::string& prefix = "shard") {
    Strings files;
    for (int i = count; i > 0; --i) {
      files.push_back(path(prefix + std::to_string(i)));
      const Ran ran = lastbit(joined(command, {"--target", GetParam(), "--json", files.back(), "--shard",
                                               std::to_string(i) + "/" + std::to_string(count)}));
      EXPECT_NE(ran.status, 2) << ran.errors;
    }
    return files;
  }

  void expect_shards_merge(const Strings& command) {
    const Ran plain = on_target(command);
    const Ran whole = lastbit_json(joined({"report"}, shards_of(command, 7)));
    EXPECT_EQ(to_json({.results = whole.report.results}), to_json({.results = plain.report.results}))
        << whole.errors;
    EXPECT_EQ(whole.status, plain.status);
    EXPECT_FALSE(whole.report.partial);
    for (const Result& part : read_report(path("shard3")).results)
      EXPECT_NE(part.exhaustive, true) << part.id;
  }

  static void expect_refused(const Strings& arguments, const std::string& reason) {
    const Ran ran = lastbit(arguments);
    EXPECT_EQ(ran.status, 2) << reason;
    EXPECT_THAT(ran.errors, HasSubstr(reason));
  }
};

TEST(Portions, TileAnyInputSetAndTakeEachJobOnce) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 300; ++round) {
    const std::uint64_t size = 1 + (random() >> (16 + (random() % 48)));
    const std::uint64_t grain = std::uint64_t{1} << (random() % 16);
    const std::uint64_t shards = 1 + (random() % 9);
    const std::uint64_t ranks = 1 + (random() % 4);
    std::uint64_t next = 0;
    int takers = 0;
    for (std::uint64_t i = 0; i < shards * ranks; ++i) {
      const Portion portion = Portion().part(i / ranks, shards).part(i % ranks, ranks);
      const IndexRange range = portion.of(size, grain);
      EXPECT_EQ(range.begin, std::exchange(next, range.end));
      EXPECT_TRUE(range.end == size || range.end % grain == 0);
      takers += portion.takes(round) ? 1 : 0;
    }
    EXPECT_EQ(next, size);
    EXPECT_EQ(takers, 1);
  }
}

TEST_P(Spreading, SevenShardsOfEveryKindOfJobGiveThePlainResults) { expect_shards_merge(mixed_sweep); }

TEST_P(Spreading, SevenShardsOfAFaultyCastGiveItsCountsAndWhereTheyLie) {
  expect_shards_merge(faulty_check());
  const Result result = lastbit_json({"report", path("shard1"), path("shard2"), path("shard3"),
                                      path("shard4"), path("shard5"), path("shard6"), path("shard7")})
                            .result();
  Strings wrong;
  for (const Region& region : result.as<SweepDetails>().regions) {
    if (region.mismatches != 0) wrong.push_back(region.from.at(0) + ":" + std::to_string(region.mismatches));
  }
  // NaNs up to 0x7f808000 become infinity, and those from 0x7fff8000 zero.
  EXPECT_THAT(
      wrong, ElementsAre("0x12000000:1", "0x32000000:1", "0x52000000:1", "0x72000000:1", "0x7f800000:65536",
                         "0x92000000:1", "0xb2000000:1", "0xd2000000:1", "0xf2000000:1", "0xff800000:65536"));
}

// All 2^32 inputs take minutes on two cores, so there two halves of a part of one binade stand for them.
TEST_P(Spreading, TheShardsOfAFilteredFunctionAddUp) {
  const Strings command{
      "check",     file("f.h", "float f(float x) { return x > 1.1F ? 0.99999994F / x : 1 / x; }") + ":f",
      "--as",      "rcp.f32",
      "--max-ulp", "1"};
  const auto shard = [&](const char* part) {
    return NamedReport{part, on_target(joined(command, {"--shard", part})).report};
  };
  const std::vector<Result> results = shard("509/2048").report.results;
  EXPECT_GT(results.at(0).mismatches, 0U);
  EXPECT_EQ(joined_parts({shard("1017/4096"), shard("1018/4096")}).results, results);
  if (GetParam() == "cuda") expect_shards_merge(command);
}

// Each shard is 32 NaNs against every value, or 8,192 values against every NaN.
TEST_P(Spreading, AShardOfEveryNanAgainstEveryValueHasItsClosedFormCount) {
  SKIP_UNLESS(GetParam() == "cuda", "a GPU");
  const auto shard = [](const char* inputs, const char* part) {
    return on_target(
               {"sweep", "fmin.f32", "--subject", "compare-select", "--inputs", inputs, "--shard", part})
        .result();
  };
  // `a < b ? a : b` gives b, which is wrong for a number against a NaN, and right for a NaN against anything.
  EXPECT_EQ(shard("nan-by-all", "2/524288").mismatches, 0U);
  const Result reverse = shard("all-by-nan", "2/524288");
  EXPECT_EQ(reverse.checked, std::uint64_t{1} << 37U);
  EXPECT_EQ(reverse.mismatches, std::uint64_t{8192} * ((1U << 24U) - 2));
}

TEST_P(Spreading, ACrashInOneShardIsTheResultOfThemAll) {
  const Strings command{"check",
                        file("f.h",
                             "unsigned f(unsigned short x) { if (x == 40000) *(volatile int*)0 = 0; return "
                             "unsigned{x} << 16; }") +
                            ":f",
                        "--as", "cast.bf16.f32"};
  const Strings shards = shards_of(command, 2);
  const Result whole = lastbit_json(joined({"report"}, shards)).result();
  EXPECT_EQ(whole.verdict, Verdict::fail);
  EXPECT_THAT(whole.witnesses.at(0).inputs, ElementsAre("0x9c40"));
  file("f.h", "unsigned f(unsigned short x) { return unsigned{x} << 16; }");
  expect_refused({"report", shards[0], shards_of(command, 2, "mended")[1]}, "other machine code");
}

TEST_P(Spreading, GapsOverlapsMixedBuildsAndDamageAreRefused) {
  const Strings command{"check",
                        file("f.h", "unsigned f(unsigned short x) { return unsigned{x} << 16; }") + ":f",
                        "--as", "cast.bf16.f32"};
  const Strings three = shards_of(command, 3);
  const Strings two = shards_of(command, 2, "half");
  expect_refused({"report", three[0], three[2]}, "these are missing: 2");
  expect_refused({"report", three[0], three[1], three[2], three[1]}, "overlap");
  expect_refused({"report", three[0], three[1], two[1]}, "overlap or leave a gap");
  expect_refused({"report", two[0], shards_of(joined(command, {"-DUNUSED"}), 2, "flags")[1]}, "-DUNUSED");
  expect_refused({"report", two[0], "tests/reports/samples/schema-1-check.json"}, "whole report");
  expect_refused({"report", two[0], file("damaged", replaced(read_file(two[1]), "[[0,1,0,", "[[0,1,1,"))},
                 "damaged");
  expect_refused({"list", "--baseline", two[0]}, "is a shard");
  file("f.h", "unsigned f(unsigned short x) { return unsigned{x} << 16 | (x == 9); }");
  expect_refused({"report", two[0], shards_of(command, 2, "edited")[1]}, "other machine code");
  for (const char* shard : {"0/3", "4/3", "3", "a/b", "1/0"})
    expect_refused(joined(command, {"--shard", shard}), "--shard");
}

TEST_P(Spreading, ASweepThatIsKilledAtRandomMomentsEndsWithThePlainResults) {
  for (const Strings& command : {mixed_sweep, faulty_check()}) {
    const Ran plain = on_target(command);
    const std::string checkpoint = path(command[0] + ".checkpoint");
    std::mt19937 random(1);
    int kills = 0;
    // The time allowed grows, so that a slow machine gets there too.
    for (double longest = 0.1;; longest *= 1.25, ++kills) {
      const std::string seconds =
          std::to_string(std::uniform_real_distribution(longest / 2, longest)(random));
      const Strings killer{"timeout", "--signal", kills % 2 == 0 ? "KILL" : "INT", seconds,
                           helper_path("lastbit")};
      const Finished ran = run({.words = joined(joined(killer, command), {"--target", GetParam(), "--resume",
                                                                          checkpoint, "--json", "-"})});
      ASSERT_EQ(ran.errors, "");
      if (!ran.output.ends_with("\n}\n")) continue;
      EXPECT_EQ(to_json({.results = report_from_json(ran.output, "output").results}),
                to_json({.results = plain.report.results}));
      break;
    }
    EXPECT_GT(kills, 0);
    EXPECT_EQ(lastbit_json({"report", checkpoint}).report.results, plain.report.results);
  }
}

// The subject kills lastbit partway if a file exists, and once it is gone, goes wrong on what was already
// done.
TEST_F(WithFiles, ResumingRunsOnlyWhatIsLeft) {
  const std::string subject = file("f.h",
                                   "#include <signal.h>\n#include <unistd.h>\nunsigned f(unsigned short x) "
                                   "{\n  static const bool first = access(\"" +
                                       path("first") + R"(", F_OK) == 0;
  if (first && x % 512 == 0) usleep(10000);
  if (first && x == 60000) kill(getppid(), SIGKILL);
  return unsigned{x} << 16 | (!first && x == 7);
})");
  const Strings command{"check",    subject + ":f", "--as",     "cast.bf16.f32",
                        "--target", "cpu",          "--resume", path("checkpoint")};
  file("first", "");
  EXPECT_EQ(lastbit(command).status, -1);
  EXPECT_THAT(lastbit({"report", path("checkpoint")}).errors, HasSubstr("work left"));
  std::filesystem::remove(path("first"));
  EXPECT_EQ(lastbit_json(command).result().verdict, Verdict::pass);
  std::filesystem::remove(path("checkpoint"));
  EXPECT_EQ(lastbit_json(command).result().mismatches, 1U);
}

TEST_P(Spreading, AnotherSweepsCheckpointOrAnyOtherFileIsLeftAlone) {
  const std::string subject =
      file("f.h", "unsigned f(unsigned short x) { return unsigned{x} << 16; }") + ":f";
  const Strings command{"check", subject, "--as", "cast.bf16.f32", "--target", GetParam(), "--resume"};
  ASSERT_EQ(lastbit(joined(command, {path("checkpoint")})).status, 0);
  const std::string before = read_file(path("checkpoint"));
  expect_refused(joined(command, {path("checkpoint"), "--seed", "2"}), "--seed 2");
  expect_refused(joined(command, {path("checkpoint"), "--shard", "1/2"}), "another sweep");
  expect_refused(joined(command, {file("notes", "mine")}), "notes");
  expect_refused(joined(command, {file("report", read_file("tests/reports/samples/schema-1-check.json"))}),
                 "not a checkpoint");
  file("f.h", "unsigned f(unsigned short x) { return unsigned{x} << 15; }");
  expect_refused(joined(command, {path("checkpoint")}), "other machine code");
  EXPECT_EQ(read_file(path("checkpoint")), before);
  EXPECT_EQ(read_file(path("notes")), "mine");
}

TEST_P(Spreading, TwoRanksOverLoopbackGiveThePlainResults) {
  SKIP_UNLESS(find_program("mpirun"), "Open MPI");
  const Strings mpirun = split_words(
      "mpirun --allow-run-as-root --oversubscribe -np 2 --mca plm isolated --mca pml ob1 --mca btl self,tcp "
      "--mca btl_tcp_if_include lo --mca oob_tcp_if_include lo");
  for (const Strings& command : {mixed_sweep, faulty_check()}) {
    const Ran plain = on_target(command);
    const Finished ran =
        run({.words = joined(
                 joined(mpirun, {helper_path("lastbit")}),
                 joined(command, {"--target", GetParam(), "--json", "-", "--resume", path(command[0])}))});
    EXPECT_EQ(describe_status(ran.status), "exited with status " + std::to_string(plain.status))
        << ran.errors;
    EXPECT_EQ(to_json({.results = report_from_json(ran.output, "output").results}),
              to_json({.results = plain.report.results}));
    const Task second = read_report(path(command[0] + ".rank1")).partial.value().tasks.at(0);
    EXPECT_NEAR(static_cast<double>(second.begin) / static_cast<double>(second.size), 0.5, 0.01);
  }
}

TEST_P(Spreading, GpusShareASweep) {
  SKIP_UNLESS(GetParam() == "cuda", "a GPU");
  const std::vector<Result> plain = on_target(mixed_sweep).report.results;
  for (const char* pool : {"cuda:0,0,0", "cuda:all"})
    EXPECT_EQ(lastbit_json(joined(mixed_sweep, {"--target", pool})).report.results, plain) << pool;
  EXPECT_THAT(lastbit(joined(mixed_sweep, {"--target", "cuda:0,999"})).errors,
              HasSubstr("there is no cuda:999"));
}

LASTBIT_ON_EACH_TARGET(Spreading);

TEST(StoredShards, MergeIntoTheReportThatTheirReleaseMade) {
  const std::string sample = "tests/reports/samples/schema-1-";
  const nlohmann::json whole = nlohmann::json::parse(read_file(sample + "merged.json"))["results"];
  for (const Strings& parts :
       {Strings{sample + "shard-2.json", sample + "shard-1.json"}, {sample + "checkpoint.json"}}) {
    const Ran ran = lastbit(joined({"report", "--json", "-"}, parts));
    for (const nlohmann::json& edit :
         nlohmann::json::diff(whole, nlohmann::json::parse(ran.output)["results"])) {
      // Sentences are written anew from the stored counts.
      const std::string field = split(edit["path"].get<std::string>(), '/').back();
      const bool is_reworded =
          edit["op"] == "replace" && contains(Strings{"summary", "text", "bound", "allowed_by"}, field);
      EXPECT_TRUE(is_reworded || (edit["op"] == "add" && field == "proof")) << edit.dump();
    }
  }
}

}  // namespace
}  // namespace lastbit::test
