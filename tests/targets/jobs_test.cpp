#include "targets/jobs.h"

#include <latch>
#include <thread>

#include "tests/harness.h"

namespace lastbit::test {
namespace {

Job passing(const std::string& id, const std::function<void()>& work = [] {}) {
  return {{.id = id}, [=] {
            work();
            return Report{.results = {{.id = id, .verdict = Verdict::pass}}};
          }};
}

Report on_two_threads(const JobPlan& plan) {
  TargetChoice choice = parse_target("cpu");
  choice.threads = 2;
  Report report;
  run_jobs(choice, plan, {.timeout = Seconds(1)}, {}, report);
  return report;
}

std::vector<Verdict> verdicts_of(const Report& report) {
  std::vector<Verdict> verdicts;
  verdicts.reserve(report.results.size());
  for (const Result& result : report.results) verdicts.push_back(result.verdict);
  return verdicts;
}

TEST(Jobs, ACrashIsTheResultOfTheJobThatCrashedAlsoIfItRanBesideAnother) {
  const auto jobs = [](Target&, Heartbeat&) {
    return std::vector{passing("slow", [] { std::this_thread::sleep_for(Seconds(0.2)); }),
                       passing("crashing", std::abort), passing("next")};
  };
  for (const unsigned at_once : {1, 2}) {
    const Report report = on_two_threads({.jobs = {jobs}, .most_at_once = at_once});
    ASSERT_THAT(verdicts_of(report), ElementsAre(Verdict::pass, Verdict::fail, Verdict::pass));
    EXPECT_EQ(report.results[1].id, "crashing");
    EXPECT_THAT(report.results[1].summary, HasSubstr("SIGABRT"));
  }
}

TEST(Jobs, JobsSideBySideRunAtOnceAndKeepTheirOrder) {
  const auto jobs = [](Target&, Heartbeat& heartbeat) {
    const auto third_has_run = std::make_shared<std::latch>(1);
    return std::vector{passing("first",
                               [=, &heartbeat] {
                                 const TimeoutScope timed(heartbeat);
                                 third_has_run->wait();
                               }),
                       passing("second"), passing("third", [=] { third_has_run->count_down(); })};
  };
  const Report report = on_two_threads({.jobs = {jobs}, .most_at_once = 2});
  ASSERT_THAT(verdicts_of(report), ElementsAre(Verdict::pass, Verdict::pass, Verdict::pass));
  EXPECT_EQ(report.results[0].id, "first");
  EXPECT_EQ(report.results[2].id, "third");
}

TEST(Jobs, AHangIsSeenThoughAnotherThreadLeavesItsTimedWork) {
  const auto jobs = [](Target&, Heartbeat& heartbeat) {
    const auto timed_sleep = [&](double seconds) {
      return [seconds, &heartbeat] {
        const TimeoutScope timed(heartbeat);
        std::this_thread::sleep_for(Seconds(seconds));
      };
    };
    return std::vector{passing("brief", timed_sleep(0.1)), passing("hanging", timed_sleep(1000))};
  };
  EXPECT_THAT(verdicts_of(on_two_threads({.jobs = {jobs}, .most_at_once = 2})),
              ElementsAre(Verdict::pass, Verdict::inconclusive));
}

TEST(Jobs, ACrashThatDoesNotComeAgainAloneIsStillReported) {
  const auto jobs = [](const Path& mark, Target&, Heartbeat&) {
    return std::vector{passing("once", [=] {
      if (std::filesystem::create_directory(mark)) std::abort();
    })};
  };
  const ScratchFolder folder;
  const Report report = on_two_threads({.jobs = {jobs, folder.path() / "mark"}, .most_at_once = 2});
  ASSERT_THAT(verdicts_of(report), ElementsAre(Verdict::pass, Verdict::inconclusive));
  EXPECT_THAT(report.results[1].summary, HasSubstr("SIGABRT"));
}

TEST(Jobs, AJobThatFindsNoRoomBesideOthersRunsAgainAlone) {
  const auto jobs = [](const Path& mark, Target&, Heartbeat&) {
    return std::vector{passing("first"), passing("second", [=] {
                         if (std::filesystem::create_directory(mark)) throw Unavailable("no room");
                       })};
  };
  const ScratchFolder folder;
  EXPECT_THAT(verdicts_of(on_two_threads({.jobs = {jobs, folder.path() / "mark"}, .most_at_once = 2})),
              ElementsAre(Verdict::pass, Verdict::pass));
}

}  // namespace
}  // namespace lastbit::test
