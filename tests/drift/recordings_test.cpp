// Recordings that samples/make.sh made on a GPU, and simulated ones whose faults are planted at random.

#include "compiler_checks/binary_tools.h"
#include "drift/recording/diagnosis.h"
#include "drift/recording/nan_results.h"
#include "support/errors.h"
#include "support/input_stream.h"
#include "tests/drift/simulated.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

using ::testing::Contains;
using ::testing::EndsWith;

bool has_nvdisasm() {
  return message_of<Unavailable>([] { nvidia_tool("nvdisasm"); }).empty();
}

std::string sample(const std::string& name) { return "tests/drift/samples/" + name + ".rec.gz"; }
Ran diff(const std::string& a, const std::string& b) { return lastbit_json({"diff", sample(a), sample(b)}); }

class Recordings : public WithFiles {
 protected:
  static std::string bytes_of(const std::string& name) {
    return std::string(InputStream(sample(name)).peek(1U << 26U));
  }
};

TEST_F(Recordings, TwoRunsOfASteadyProgramAgreeAndSayWhatIsUnseen) {
  const Ran ran = diff("steady", "steady-again");
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.result().checked, 5);
  EXPECT_THAT(ran.report.warnings, ::testing::SizeIs(1));
}

TEST_F(Recordings, InVersion2APoolIsFollowedBufferByBuffer) {
  const std::vector<Result> results = diff("arena-1", "arena-2").report.results;
  ASSERT_EQ(results.size(), 2);
  EXPECT_THAT(results[0].kernel, StartsWith("column_sums("));
  EXPECT_EQ(results[0].verdict, Verdict::fail);
  EXPECT_THAT(results[1].kernel, StartsWith("enlist("));
  EXPECT_NE(results[1].verdict, Verdict::fail);
}

// The mask's infinities are meant, and meet those of the product before the softmax.
TEST_F(Recordings, InVersion2AnOverflowInCublasIsToldFromAMask) {
  SKIP_UNLESS(has_nvdisasm(), "nvdisasm");
  const std::vector<Result> results =
      drift::nan_results(drift::read_recording(file("a", bytes_of("overflow"))));
  ASSERT_EQ(results.size(), 2);
  EXPECT_THAT(causes_of(results[0]), ElementsAre("overflow"));
  EXPECT_EQ(results[0].as<DriftDetails>().op, "aten::matmul");
  EXPECT_EQ(results[0].as<DriftDetails>().module, "1");
  EXPECT_EQ(results[0].format, "f16");
  EXPECT_EQ(results[1].as<DriftDetails>().op, "aten::softmax");
}

TEST_F(Recordings, ExtraLaunchesOfTheSameKernelAreSteppedOver) {
  for (const Ran& ran : {diff("steady", "steady-extra-idle"), diff("steady-extra-idle", "steady")}) {
    EXPECT_EQ(ran.result().verdict, Verdict::pass);
    EXPECT_THAT(ran.report.warnings, Contains(HasSubstr("steady-extra-idle.rec.gz' has 4 launches")));
  }
}

TEST_F(Recordings, AnExtraLaunchThatChangesTheResultIsBlamed) {
  const Result result = diff("steady", "steady-extra-work").result();
  EXPECT_THAT(result.kernel, StartsWith("racy_sum("));
  EXPECT_THAT(causes_of(result), ElementsAre("changed-source"));
}

TEST_F(Recordings, AChangedInputBlamesTheHostAndNoKernel) {
  const Result result = diff("steady", "steady-other-input").result();
  EXPECT_EQ(result.kernel, "");
  EXPECT_THAT(causes_of(result), ElementsAre("changed-input"));
}

TEST_F(Recordings, AChangedScalarIsShownAsItsNumber) {
  SKIP_UNLESS(has_nvdisasm(), "nvdisasm");
  const Result result = diff("steady", "steady-other-scalar").result();
  EXPECT_EQ(result.as<DriftDetails>().first, 2);
  ASSERT_THAT(causes_of(result), ElementsAre("changed-input"));
  EXPECT_EQ(result.causes[0].witness.value_or(Witness{}).text, "argument 2 is 1.5, where it was 1.1");
  EXPECT_EQ(result.causes[0].witness.value_or(Witness{}).got, "0x3fc00000");
}

TEST_F(Recordings, AChangedShapeIsNamed) {
  const Result result = diff("steady", "steady-other-shape").result();
  EXPECT_THAT(result.kernel, StartsWith("ordered_sum("));
  EXPECT_THAT(causes_of(result), ElementsAre("launch-shape"));
}

TEST_F(Recordings, ChangedCodeIsShownByLine) {
  SKIP_UNLESS(has_nvdisasm(), "nvdisasm");
  const Result result = diff("rotate", "rotate-logged").result();
  EXPECT_THAT(result.kernel, StartsWith("step("));
  ASSERT_THAT(causes_of(result), ElementsAre("contraction"));
  EXPECT_EQ(result.causes[0].location, "/project/rotate.cu:10");
  // The result that reaches the host, and not the logged term.
  EXPECT_THAT(result.witnesses[0].expected, EndsWith("40815518"));
  EXPECT_THAT(result.witnesses[0].got, EndsWith("40815517"));
}

TEST_F(Recordings, ScratchThatVariesIsListedAndNotBlamed) {
  const Ran ran = diff("scratch-1", "scratch-2");
  EXPECT_EQ(ran.status, 0);
  ASSERT_EQ(ran.report.results.size(), 2);
  EXPECT_THAT(ran.report.results[1].kernel, StartsWith("enlist("));
  EXPECT_EQ(ran.report.results[1].as<DriftDetails>().reaches_host, false);
}

TEST_F(Recordings, TheSourceThatReachesTheHostOutranksEarlierScratchAndItsOwnEcho) {
  SKIP_UNLESS(has_nvdisasm(), "nvdisasm");
  const std::vector<Result> results = diff("atomic-1", "atomic-2").report.results;
  ASSERT_EQ(results.size(), 3);
  EXPECT_THAT(results[0].kernel, StartsWith("atomic_sum("));
  EXPECT_THAT(causes_of(results[0]), ElementsAre("atomic-order"));
  EXPECT_EQ(results[0].location, "/project/cases.cu:20");
  EXPECT_EQ(count_verdicts(results)[Verdict::fail], 1);
}

TEST_F(Recordings, ALaunchIsFoundInsideAGraphAndBehindATableOfPointers) {
  const Result in_graph = diff("graph-1", "graph-2").result();
  EXPECT_THAT(in_graph.kernel, StartsWith("atomic_sum("));
  EXPECT_THAT(diff("table-1", "table-2").result().kernel, StartsWith("sum_through_table("));
}

TEST_F(Recordings, StreamsThatRaceAreNamed) {
  EXPECT_THAT(causes_of(diff("streams-1", "streams-2").report.results.at(0)), ElementsAre("data-race"));
}

TEST_F(Recordings, ThreadsAreMatchedByTheirWork) {
  const Result result = diff("workers", "workers-reversed").result();
  EXPECT_EQ(result.verdict, Verdict::pass);
  EXPECT_EQ(result.checked, 16);
}

TEST_F(Recordings, OneThatCrashedOrHungOpensUpToThatPointAndNeverPasses) {
  for (const auto& [name, message] : {std::pair{"steady-crash", "SIGABRT"}, {"steady-hang", "--timeout"}}) {
    const Ran ran = diff("steady", name);
    EXPECT_EQ(ran.status, 3);
    EXPECT_EQ(ran.result().checked, 4);
    EXPECT_THAT(ran.result().summary, HasSubstr(message));
  }
}

TEST_F(Recordings, NoTruncatedOrDamagedFilePasses) {
  const std::string whole = bytes_of("steady");
  const drift::Recording good = drift::read_recording(file("whole", whole));
  const auto verdict_on = [&](const std::string& bytes) -> std::string {
    Report report;
    const std::string refusal = message_of<InputError>(
        [&] { diff_recordings(good, drift::read_recording(file("bad", bytes)), report); });
    return refusal.empty() ? name_of(report.results.at(0).verdict) + report.results.at(0).summary : refusal;
  };
  for (std::size_t size = 1; size < whole.size(); size += 97)
    EXPECT_THAT(verdict_on(whole.substr(0, size)), HasSubstr("truncated")) << size;
  for (std::size_t at = 200; at < whole.size(); at += 211) {
    std::string damaged = whole;
    damaged[at] = static_cast<char>(~damaged[at]);
    EXPECT_THAT(verdict_on(damaged), Not(StartsWith("fail"))) << at;
  }
  std::string newer = whole;
  newer[drift::wire::magic.size()] = 3;
  EXPECT_THAT(verdict_on(newer), HasSubstr("its version is 3"));
}

// Each build has idle launches of the same kernels in places of its own, and its threads take turns in its
// own way.
std::string simulate(unsigned seed, unsigned build, unsigned faulty_step) {
  std::minstd_rand program(seed);
  std::minstd_rand own((2 * seed) + build);
  Simulated run;
  const std::array state{run.allocate(), run.allocate()};
  const std::uint32_t weights = run.allocate();
  const std::uint32_t idle = run.allocate();
  run.send(weights, seed);
  run.send(idle, 7 + build);
  for (unsigned step = 0; step < 400; ++step) {
    const std::string name = "k" + std::to_string(program() % 5);
    const unsigned first = own() % 2;
    for (const unsigned worker : {first, 1 - first}) {
      run.thread = 2 + (worker ^ build);
      for (unsigned extra = own() % 60 == 0 ? 150 : own() % 8 / 6; extra > 0; --extra)
        run.launch("log" + std::to_string(own() % 3), {idle});
      if (step < faulty_step && own() % 9 == 0) run.launch(name, {idle});
      const bool is_faulty = step == faulty_step && worker == 1;
      run.launch(is_faulty ? "faulty" : name, {weights, state.at(worker)},
                 worker + (is_faulty ? 2 * build : 0));
    }
  }
  run.thread = 1;
  for (const std::uint32_t result : state) run.fetch(result);
  return run.finish();
}

TEST_F(Recordings, APlantedFaultIsTheOnlyOneBlamedAmongExtraLaunchesAndShuffledThreads) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    const unsigned faulty_step = seed % 4 == 0 ? 400 : seed * 19;
    Report report;
    diff_recordings(drift::read_recording(file("a", simulate(seed, 0, faulty_step))),
                    drift::read_recording(file("b", simulate(seed, 1, faulty_step))), report);
    EXPECT_EQ(count_verdicts(report.results)[Verdict::fail], faulty_step < 400 ? 1 : 0) << seed;
    EXPECT_EQ(report.results.at(0).kernel, faulty_step < 400 ? "faulty" : "") << seed;
  }
}

}  // namespace
}  // namespace lastbit::test
