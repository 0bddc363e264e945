// The real recorder, replays and search, on real machine code, under the stand-in driver.
#include <re2/re2.h>
#include "tests/drift/stand_in/fixture.h"

namespace lastbit::test {
namespace {

class StandIn : public WithStandIn {
 protected:
  Ran under_it(const Strings& command, const std::string& words, const Strings& environment = {}) {
    return lastbit_json(
        joined(joined(command, {"--", helper_path("stand-in/program"), path("cubin")}), split(words, ' ')),
        joined(environment, {"LD_LIBRARY_PATH=" + helper_path("stand-in").string()}));
  }

  // Each cause as "verdict kernel kind basis file:line", or the verdict alone.
  Strings found(const std::string& words, const Strings& environment = {}) {
    Strings lines;
    for (const Result& result : under_it({"repeat", "--output", "-"}, words, environment).report.results) {
      if (result.causes.empty()) lines.push_back(name_of(result.verdict));
      for (const Cause& cause : result.causes) {
        Strings parts{name_of(result.verdict), result.kernel, name_of(cause.kind),
                      cause.basis() ? name_of(*cause.basis()) : "", Path(cause.location).filename()};
        std::erase(parts, "");
        lines.push_back(join(parts, " "));
      }
    }
    return lines;
  }
};

TEST_F(StandIn, AnAtomicIsConfirmedInAnyKindOfLaunchOrMemory) {
  for (const char* way :
       {"add_up", "add_up built", "add_up captured", "add_up managed brief", "add_up pool", "add_up mapped"})
    EXPECT_THAT(found(way), ElementsAre("fail add_up atomic-order removed " + line_with("atomicAdd(out +")))
        << way;
  EXPECT_THAT(found("add_up table", {"STAND_IN_CROWDED=1"}),
              ElementsAre("fail add_through atomic-order removed " + line_with("atomicAdd(*table")));
}

TEST_F(StandIn, ARaceBehindAnAtomicIsReportedToo) {
  for (const char* way : {"add_up then-race", "add_up then-race pool"}) {
    EXPECT_THAT(found(way), ElementsAre(StartsWith("fail add_up atomic-order"),
                                        "fail racy_sum data-race replayed " + line_with("*out += ")))
        << way;
  }
}

TEST_F(StandIn, UnwrittenMemoryIsFoundThoughTheRunsAgree) {
  EXPECT_THAT(found("read_shared"),
              ElementsAre("fail read_shared uninitialised-memory removed " + line_with("+ tile[")));
  for (const char* way : {"add_own unwritten", "add_own unwritten then-read", "add_own mapped half-written"})
    EXPECT_THAT(found(way, {"STAND_IN_ORDERED=1"}), ElementsAre("fail add_own uninitialised-memory removed"))
        << way;
}

TEST_F(StandIn, AnAtomicThatHappensToAgreeIsAtRiskUnlessItsOrderCannotMatter) {
  EXPECT_THAT(found("add_up", {"STAND_IN_ORDERED=1"}),
              ElementsAre("allowed add_up atomic-order static " + line_with("atomicAdd(out +")));
  for (const char* way : {"add_up ones", "add_own", "add_own scratch", "scale built", "scale pool"})
    EXPECT_THAT(found(way), ElementsAre("pass")) << way;
}

TEST_F(StandIn, RunsThatAgreeAreNoPassIfAtomicsCannotBeLookedFor) {
  std::filesystem::permissions(file("nvdisasm", "#!/bin/sh\nexit 1\n"), std::filesystem::perms::owner_all);
  EXPECT_THAT(found("add_up", {"STAND_IN_ORDERED=1", "PATH=" + path("") + ":/usr/bin"}),
              ElementsAre("allowed"));
}

TEST_F(StandIn, ALaunchHasTheFunctionsThatCalledIt) {
  const Strings stack = under_it({"repeat", "--output", "-"}, "add_up").result().as<DriftDetails>().stack;
  EXPECT_THAT(stack, ::testing::Contains(::testing::EndsWith(" in main")));
}

TEST_F(StandIn, ACauseOnTheHostNamesNoKernel) {
  EXPECT_THAT(found("add_own unseeded"), ElementsAre("fail changed-input static"));
}

TEST_F(StandIn, AKernelThatCrashesWhenChangedOrIgnoresChangesGetsNoCause) {
  for (const char* fault : {"STAND_IN_FRAGILE=1", "STAND_IN_DEAF=1"})
    EXPECT_THAT(found("add_up", {fault}), ElementsAre("fail add_up unknown replayed")) << fault;
}

TEST_F(StandIn, AKernelThatHangsWhenChangedIsGivenUp) {
  EXPECT_THAT(found("add_up", {"STAND_IN_FRAGILE=1", "STAND_IN_HANGS=1"}),
              ElementsAre("fail add_up unknown replayed"));
}

TEST_F(StandIn, ACrashInALaterRecordedRunIsNoPass) {
  const std::string script = R"(echo >>"$0"; [ $(wc -l <"$0") != 7 ] && "$@")";
  const Ran ran = lastbit_json({"repeat", "--output", "-", "--", "sh", "-c", script, path("count"),
                                helper_path("stand-in/program"), path("cubin"), "scale"},
                               {"LD_LIBRARY_PATH=" + helper_path("stand-in").string()});
  EXPECT_EQ(ran.result().verdict, Verdict::inconclusive);
}

TEST_F(StandIn, EachCallOfCuptisHeaderIsFollowedOrABlindSpotOrWritesNothing) {
  ASSERT_EQ(under_it({"record", "-o", path("a.rec")}, "scale", {"STAND_IN_FOLLOWED=" + path("ids")}).status,
            0);
  const Strings followed = lines_of(read_file(path("ids")));
  Strings patterns = lines_of(read_file("tests/drift/stand_in/harmless_calls.txt"));
  std::erase_if(patterns, [](const std::string& line) { return !line.starts_with("cu"); });
  const RE2 harmless("(" + join(patterns, "|") + R"()(_v\d)?(_pt\w\w)?)");
  const std::string header = read_file(helper_path("cupti_driver_cbid.h"));
  Strings unknown;
  std::string name;
  std::string id;
  int count = 0;
  const RE2 row(R"(CBID_(cu\w+)\s*=\s*(\d+))");
  for (re2::StringPiece rest(header); RE2::FindAndConsume(&rest, row, &name, &id); ++count) {
    if (!contains(followed, id) && !RE2::FullMatch(name, harmless)) unknown.push_back(name);
  }
  EXPECT_GT(count, 600);
  EXPECT_THAT(unknown, ElementsAre());
}

}  // namespace
}  // namespace lastbit::test
