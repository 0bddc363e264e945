// The library, called from a process that is busy with other things.
#include "api/api.h"

#include <cfenv>
#include <future>
#include <mutex>
#include <thread>

#include "targets/target.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

using Api = OnEachTarget;

// Threads that allocate under a lock, which a forked copy of the process would find taken.
class BusyThreads {
  std::mutex mutex_;
  std::vector<std::jthread> threads_;

 public:
  BusyThreads() {
    for (int i = 0; i < 3; ++i) {
      threads_.emplace_back([this](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          const std::scoped_lock lock(mutex_);
          [[maybe_unused]] const std::string block(1 << 20, 'x');
          std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
      });
    }
  }
};

// On cuda, the caller's own context is live throughout, and must still work afterwards.
TEST_P(Api, ServesSeveralThreadsAtOnceBesideTheCallersOwnDevice) {
  const BusyThreads busy;
  const Target own = open_target(parse_target(GetParam()));
  const Buffer callers = own.device->upload(std::vector{1, 2, 3});

  const api::Options options{.targets = {GetParam()}};
  const auto check = [&](const std::string& name, const std::string& change) {
    const std::string source = "unsigned f(unsigned short h) { " + change + " return h << 16; }";
    return std::async(std::launch::async, api::run, api::Check{file(name, source) + ":f", "cast.bf16.f32"},
                      options);
  };
  auto right = check("right.h", "");
  auto wrong = check("wrong.h", "if (h == 7) return 1;");
  auto crashing = check("crashing.h", "if (h == 9) *(volatile int*)8 = 1;");
  const Report swept =
      api::run(api::Sweep{{"fmin.f32"}, "fminf"}, {.targets = {GetParam()}, .inputs = {"edges"}});

  EXPECT_EQ(right.get().results.at(0).verdict, Verdict::pass);
  const Report report = wrong.get();
  EXPECT_EQ(report.results.at(0).mismatches, 1U);
  EXPECT_EQ(api::status_of(report), api::Status::failed);
  EXPECT_THAT(crashing.get().results.at(0).witnesses.at(0).inputs, ElementsAre("0x0009"));
  EXPECT_EQ(swept.results,
            on_target({"sweep", "fmin.f32", "--subject", "fminf", "--inputs", "edges"}).report.results);
  EXPECT_THAT(own.device->download<int>(callers.get(), 3), ElementsAre(1, 2, 3));
}

LASTBIT_ON_EACH_TARGET(Api);

TEST_F(WithFiles, TheApiIgnoresTheCallersRoundingModeAndPutsItBack) {
  const api::Diff logs{file("a.log", "loss 0.1\n"), file("b.log", "loss 0.10000001\n")};
  const Report usual = api::run(logs);
  std::fesetround(FE_DOWNWARD);
  const Report report = api::run(logs);
  EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(report.results, usual.results);
  EXPECT_EQ(report.results.at(0).witnesses.at(0).expected, "0x3dcccccd");
}

TEST(TheApi, RefusesARequestThatTheCommandLineCouldNotMake) {
  for (const api::Request& request : std::vector<api::Request>{
           api::Merge{}, api::Sweep{}, api::Check{}, api::Explain{}, api::Inspect{}, api::Sparse{.runs = 0},
           api::Solve{}, api::Record{}, api::Repeat{}, api::Diff{}, api::Bisect{.runs = 1},
           api::Sweep{.patterns = {"fmin.f32"}, .division = {{{3, 2}}}}})
    EXPECT_THROW(api::run(request), InputError) << request.index();
  EXPECT_THROW(api::run(api::List{}, {.jobs = 0}), InputError);
}

}  // namespace
}  // namespace lastbit::test
