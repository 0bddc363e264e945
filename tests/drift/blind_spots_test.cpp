// What may be concluded from recordings that miss something.
#include "drift/recording/diagnosis.h"
#include "tests/drift/simulated.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

namespace blind = drift::blind;
namespace note = drift::hashing::note;

class BlindSpots : public WithFiles {
 protected:
  // Compares two runs of a program, which gets the number of the run.
  std::vector<Result> diff_of(const std::function<void(Simulated&, unsigned)>& program) {
    std::array<Simulated, 2> runs;
    for (const unsigned number : {0, 1}) program(runs.at(number), number);
    Report report;
    diff_recordings(drift::read_recording(file("a", runs[0].finish())),
                    drift::read_recording(file("b", runs[1].finish())), report);
    return report.results;
  }

  // It has scratch that varies, and a result that does not.
  static void run_soundly(Simulated& run, unsigned number) {
    const std::uint32_t result = run.allocate();
    run.launch("scratch", {run.allocate()}, number);
    run.launch("sum", {result});
    run.fetch(result);
  }

  static Strings verdicts_of(const std::vector<Result>& results) {
    Strings names;
    for (const Result& result : results) names.push_back(name_of(result.verdict));
    return names;
  }
};

TEST_F(BlindSpots, OneThatCanHideResultsForbidsAPassAndClearsNoSource) {
  for (const std::string_view text :
       {blind::large_pinned.text, blind::other_context.text, blind::graph_nodes.text,
        std::string_view("something that a later version misses")}) {
    const std::vector<Result> results = diff_of([&](Simulated& run, unsigned number) {
      run_soundly(run, number);
      run.miss(text);
    });
    ASSERT_THAT(verdicts_of(results), ElementsAre("inconclusive", "inconclusive"));
    EXPECT_THAT(results[0].as<DriftDetails>().blind_spots, ElementsAre(text));
    EXPECT_EQ(results[0].digest, "");
    EXPECT_EQ(results[1].as<DriftDetails>().reaches_host, std::nullopt);
  }
}

TEST_F(BlindSpots, OneThatHidesOnlyWorkOnTheDeviceLeavesAPass) {
  const std::vector<Result> results = diff_of([&](Simulated& run, unsigned number) {
    run_soundly(run, number);
    run.miss(blind::graph_kernels.text);
  });
  EXPECT_THAT(verdicts_of(results), ElementsAre("pass", "allowed"));
}

TEST_F(BlindSpots, AHostPointerCountsOnlyWhereTheKernelCanWriteThroughIt) {
  using drift::wire::Place;
  for (const auto& [symbol, place, verdict] : {std::tuple{"_Z1kPf", Place::host, "inconclusive"},
                                               {"_Z1k4Args", Place::host, "inconclusive"},
                                               {"unmangled", Place::host, "inconclusive"},
                                               {"unmangled", Place::host_forbidden, "pass"},
                                               {"_Z1kPKf", Place::host, "pass"},
                                               {"_Z1kl", Place::host, "pass"},
                                               {"_Z1kRK3Add", Place::host, "pass"},
                                               {"_Z1k3BoxIfE", Place::host, "pass"}}) {
    const auto program = [&, name = symbol, where = place](Simulated& run, unsigned number) {
      run.launch_with_host_pointer(name, where);
      run_soundly(run, number);
    };
    EXPECT_EQ(verdicts_of(diff_of(program)).at(0), verdict) << symbol;
  }
}

TEST_F(BlindSpots, APassNeedsEveryResultToHaveAPartner) {
  const auto verdict_with = [&](unsigned first, unsigned second) {
    return verdicts_of(diff_of([&](Simulated& run, unsigned number) {
      const std::uint32_t result = run.allocate();
      for (unsigned step = 0; step < 2; ++step) {
        run.launch("sum", {result});
        if (step < (number == 0 ? first : second)) run.fetch(result);
      }
    }));
  };
  EXPECT_THAT(verdict_with(0, 0), ElementsAre("inconclusive"));
  EXPECT_THAT(verdict_with(1, 2), ElementsAre("inconclusive"));
  EXPECT_THAT(verdict_with(2, 2), ElementsAre("pass"));
}

TEST_F(BlindSpots, AnUnseenWriterFailsWithNoKernelAndNoCause) {
  const std::vector<Result> results = diff_of([](Simulated& run, unsigned number) {
    const std::uint32_t result = run.allocate();
    run.miss(blind::graph_kernels.text);
    run.launch("scratch", {run.allocate()}, number);
    run.overwrite(result, number);
    run.launch("innocent", {result});
    run.fetch(result);
  });
  ASSERT_THAT(verdicts_of(results), ElementsAre("fail", "inconclusive"));
  EXPECT_EQ(results[0].kernel, "");
  EXPECT_THAT(causes_of(results[0]), ElementsAre("unknown"));
  EXPECT_THAT(results[0].as<DriftDetails>().blind_spots, ElementsAre(blind::graph_kernels.text));
}

TEST_F(BlindSpots, AddressesThatChangeFromRunToRunAreNoChangedInput) {
  const std::vector<Result> results = diff_of([](Simulated& run, unsigned number) {
    const std::uint32_t operands = run.allocate(drift::Memory::managed);
    run.overwrite(operands, number);
    run.launch("sum", {operands});
    run.note(0, note::addresses);
  });
  EXPECT_THAT(verdicts_of(results), ElementsAre("inconclusive", "inconclusive"));
  for (const Result& result : results) EXPECT_THAT(causes_of(result), ElementsAre());
}

TEST_F(BlindSpots, AResultIsPairedWhicheverThreadFetchesIt) {
  const std::vector<Result> results = diff_of([](Simulated& run, unsigned number) {
    const std::uint32_t result = run.allocate();
    run.launch("first", {result});
    run.launch("sum", {result}, number);
    run.thread = 1 + number;
    run.fetch(result);
  });
  EXPECT_THAT(verdicts_of(results), ElementsAre("fail"));
  EXPECT_EQ(results.at(0).kernel, "sum");
}

TEST_F(BlindSpots, TheDigestFollowsWhatTheHostReceivesAndNotScratch) {
  const auto digest = [&](unsigned scratch, unsigned input) {
    const auto program = [&](Simulated& run, unsigned number) {
      const std::uint32_t data = run.allocate();
      run_soundly(run, number + scratch);
      run.send(data, input);
      run.fetch(data);
    };
    return diff_of(program).at(0).digest;
  };
  EXPECT_EQ(digest(0, 1), digest(5, 1));
  EXPECT_NE(digest(0, 1), digest(0, 2));
}

TEST_F(BlindSpots, InAPoolADifferenceIsFollowedThroughAKernelThatAnAutotunerSwapped) {
  const std::vector<Result> results = diff_of([](Simulated& run, unsigned number) {
    run.is_pooled = true;
    const std::array buffers{run.allocate(), run.allocate(), run.allocate(), run.allocate()};
    run.launch("scatter", {buffers[0]}, number);
    run.launch("scratch", {buffers[3]}, number);
    run.launch(number == 0 ? "tiled" : "looped", {buffers[0], buffers[1]});
    run.launch("update", {buffers[1], buffers[2]});
    run.fetch(buffers[2]);
  });
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0].kernel, "scatter");
  EXPECT_EQ(results[0].verdict, Verdict::fail);
  EXPECT_EQ(results[1].kernel, "scratch");
  EXPECT_NE(results[1].verdict, Verdict::fail);
}

}  // namespace
}  // namespace lastbit::test
