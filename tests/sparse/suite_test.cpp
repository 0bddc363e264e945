#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "reports/compare/comparison.h"
#include "sparse/matrices/random.h"
#include "sparse/running/routine_experiment.h"
#include "sparse/table.h"
#include "tests/sparse/device_fixture.h"

namespace lastbit::test {
namespace {

using namespace sparse;
using ::testing::Contains;
using ::testing::IsEmpty;

const Result& cell(const Report& report, const std::string& id, const std::string& set = "default") {
  const auto found = std::ranges::find_if(
      report.results, [&](const Result& result) { return result.id == id && result.flag_set == set; });
  if (found == report.results.end()) throw std::logic_error("no result for " + id + " under " + set);
  return *found;
}

Strings kinds_and_bases(const Result& result) {
  Strings kinds;
  for (const Cause& cause : result.causes)
    kinds.push_back(name_of(cause.kind) + (cause.basis() ? " " + name_of(*cause.basis()) : ""));
  return kinds;
}

// The line of our own source that a location names.
std::string source_at(const std::string& location) {
  const Strings parts = split(location, ':');
  return lines_of(read_file(parts.at(0))).at(std::stoul(parts.at(1)) - 1);
}

// Rows of the lengths at which kernels change course, and empty ones.
std::shared_ptr<const Matrix> awkward_matrix(std::uint64_t seed) {
  Random random(seed);
  const std::array sizes{1, 2, 33, 1025, 2101};
  Matrix a{sizes.at(seed % 5), seed < 5 ? sizes.at(seed % 5) : sizes.at(random.below(5))};
  const std::array lengths{8, 9, 32, 33, 256, 257, 1024, 1025, 2100};
  for (int row = 0; row < a.rows; ++row) {
    const int length =
        std::min(a.columns, random.below(150) == 0 ? lengths.at(random.below(9)) : random.below(4));
    const int first = random.below(a.columns - length + 1);
    for (int column = 0; column < a.columns; ++column) {
      const bool is_pivot = seed < 5 && column == row;
      if (is_pivot || (column >= first && column < first + length))
        a.add(column, is_pivot ? 3.0 * (length + 1) : random.operand());
    }
    a.end_row();
  }
  return std::make_shared<Matrix>(a);
}

using Suite = OnEachTarget;

TEST_P(Suite, EveryRoutineIsWithinItsBoundOnAwkwardShapes) {
  const Strings wrong = with_launcher(GetParam(), [](Launcher& launcher) {
    Strings found;
    for (const Routine& routine : routines()) {
      int applied = 0;
      for (std::uint64_t seed = 0; seed < 12 && routine.is_ours(); ++seed) {
        try {
          const NumberType type = number_types.at((seed + (seed / 4)) % 4);
          Matrix a = *awkward_matrix(seed);
          if (type.is_complex) a = as_complex(a);
          Random random(seed);
          for (double& part : a.imaginary) part = a.entries() > 1 ? random.operand() : 0;
          const Problem problem =
              pose(routine.task, rounded(std::make_shared<const Matrix>(a), type), type, seed);
          const Reference reference = reference_for(problem, 1);
          RoutineExperiment trial(launcher, routine, problem, reference, {}, seed);
          const Accuracy accuracy = trial.accuracy_of(trial.observe({.fresh = 0xff}, 2));
          ++applied;
          const std::uint64_t unbounded = reference.table_given && seed >= 5 ? 0 : accuracy.unbounded.count;
          if (accuracy.outside.count + accuracy.flushed.count + unbounded > 0 || accuracy.wrong_structure)
            found.push_back(fmt::format("{} with seed {}", routine.id, seed));
        } catch (const DoesNotApply&) {
          continue;
        }
      }
      if (routine.is_ours() && applied == 0) found.push_back(routine.id + " never applied");
    }
    return found;
  });
  EXPECT_THAT(wrong, IsEmpty());
}

TEST_P(Suite, AtomicsAreTracedToTheirLineAndGivenATestedRemedy) {
  const Ran ran = on_target(
      {"sparse", "powerlaw:20000", "--kernel", "spmv.coo.*", "--type", "f32", "--flag-set", "default"});
  EXPECT_EQ(ran.status, 0);
  const Result& atomic = cell(ran.report, "spmv.coo.atomic");
  EXPECT_EQ(atomic.verdict, Verdict::allowed);
  EXPECT_EQ(atomic.runs, 20);
  EXPECT_GT(atomic.distinct, 1U);
  ASSERT_THAT(kinds_and_bases(atomic), ElementsAre("atomic-order removed"));
  EXPECT_THAT(atomic.digest, ::testing::SizeIs(16));  // Of the twin, which a baseline can hold.
  EXPECT_THAT(source_at(atomic.causes[0].location), HasSubstr("atomic_add"));
  EXPECT_THAT(atomic.causes[0].remedy, HasSubstr("spmv.coo.segmented"));
  EXPECT_NE(atomic.witnesses.at(0).got, atomic.witnesses.at(0).expected);
  EXPECT_EQ(ran.report.costs.at(0).remedy, "spmv.coo.segmented");
  EXPECT_GT(ran.report.costs.at(0).remedy_seconds, 0);
  EXPECT_EQ(cell(ran.report, "spmv.coo.segmented").verdict, Verdict::pass);
  EXPECT_EQ(cell(ran.report, "spmv.coo.segmented").distinct, 1);
}

TEST_P(Suite, EqualBitsFromAKernelWithAtomicsComeWithAWarning) {
  const Ran ran = on_target(
      {"sparse", "poisson2d:1", "--kernel", "spmv.coo.atomic", "--type", "f64", "--flag-set", "default"});
  EXPECT_EQ(ran.result().verdict, Verdict::pass);
  EXPECT_THAT(ran.result().warnings, ElementsAre(HasSubstr("spmv_formats.h:")));
}

TEST_P(Suite, EachFlagSetThatChangesTheBitsGetsItsCauses) {
  const bool is_cpu = GetParam() == "cpu";
  const std::string off = is_cpu ? "contract-off" : "no-fmad";
  std::string text = "%%MatrixMarket matrix coordinate real general\n200 200 2000\n";
  for (int k = 0; k < 2000; ++k)
    text += fmt::format("{} {} {}\n", (k / 10) + 1, (k * 7 % 200) + 1, (k < 10 ? 1e-40 : 0.1) * (k + 1));
  const Ran ran = on_target({"sparse", file("tiny.mtx", text), "--kernel", "spmv.csr.stream", "--type", "f32",
                             "--flag-set", "default", "--flag-set", off, "--flag-set", "fast-math"});
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(cell(ran.report, "spmv.csr.stream").verdict, Verdict::pass);
  const Result& unfused = cell(ran.report, "spmv.csr.stream", off);
  EXPECT_EQ(unfused.distinct, 1);
  ASSERT_THAT(kinds_and_bases(unfused), ElementsAre("contraction removed"));
  EXPECT_THAT(source_at(unfused.causes[0].location), HasSubstr("] * "));
  const Result& fast = cell(ran.report, "spmv.csr.stream", "fast-math");
  EXPECT_EQ(fast.verdict, Verdict::allowed);
  EXPECT_THAT(kinds_and_bases(fast), Contains("flush-to-zero removed"));
  EXPECT_EQ(fast.as<SparseDetails>().first, 0);
}

TEST_P(Suite, AnAtomicThatFlushesSubnormalsIsAllowedAndNamed) {
  const std::string tiny =
      file("tiny.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n2 2 1e-40\n");
  const Ran ran =
      on_target({"sparse", tiny, "--kernel", "*spmv.coo.*", "--type", "f32", "--flag-set", "default"});
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(cell(ran.report, "spmv.coo.segmented").verdict, Verdict::pass);
  EXPECT_EQ(kinds_and_bases(cell(ran.report, "spmv.coo.atomic")),
            GetParam() == "cuda" ? Strings{"flush-to-zero removed"} : Strings{});
}

TEST_P(Suite, TheSharedMatricesGiveNoFailure) {
  SKIP_UNLESS(std::filesystem::exists(shared("matrices")), "the shared matrices");
  for (const auto& entry : std::filesystem::directory_iterator(shared("matrices"))) {
    if (entry.path().extension() != ".mtx" || (entry.file_size() > 100'000 && !is_thorough())) continue;
    const Ran ran = lastbit({"sparse", entry.path(), "--target", GetParam(), "--runs", "2", "--flag-set",
                             "default", "--kernel", "[!ch]*", "--kernel", "convert.*"});
    EXPECT_EQ(ran.status, 0) << ran.output << ran.errors;
  }
}

LASTBIT_ON_EACH_TARGET(Suite);

class SparseTable : public WithFiles {
 protected:
  static Ran run(const Strings& more) {
    return lastbit_json(joined({"sparse", "--target", "cpu", "--flag-set", "default"}, more));
  }

  // Our own SpMV, with something done to its output after each run.
  static Result spoiled(const std::function<void(Plan&)>& spoil, const std::string& id,
                        const std::string& promise = "") {
    std::vector<Routine> catalogue{routine_named(id)};
    catalogue[0].promise = promise;
    catalogue[0].prepare = [&](Launcher& launcher, const Problem& problem) {
      Plan plan = routine_named(id).prepare(launcher, problem);
      plan.run = [&, run = plan.run](Plan& own) {
        run(own);
        spoil(own);
      };
      return plan;
    };
    TableRequest request{{std::make_shared<NamedMatrix>(load_matrix("poisson2d:9"))}, {}, {formats::f32}};
    request.options.flag_sets = {{"default"}};
    Target target = open_target(choice_of("cpu"));
    Heartbeat heartbeat;
    return table_jobs(request, catalogue, target, heartbeat).at(0).run().results.at(0);
  }
};

TEST_F(SparseTable, AnErrorPastTheBoundFailsWithItsRow) {
  for (const char* id : {"spmv.csr.stream", "spmv.coo.atomic", "spsv.csr", "spsv.bsr", "spsv.iterative",
                         "ilu0.bsr", "spgemm.bsr", "tridiagonal.batch"}) {
    const Result result =
        spoiled([](Plan& plan) { static_cast<float*>(plan.output.data())[80] += 4e-4F; }, id);
    EXPECT_EQ(result.verdict, Verdict::fail) << id;
    if (!std::string_view(id).starts_with("sp") || contains(id, "spgemm") || contains(id, "bsr")) continue;
    EXPECT_EQ(result.causes.back().count, 1);
    EXPECT_THAT(result.causes.back().witness->text, StartsWith("row 80 "));
  }
}

// A permutation has no diagonal, so only a solve that pivots can finish.
TEST_F(SparseTable, BandedSolvesPivotAndASingularSystemIsNotJudged) {
  const std::string head = "%%MatrixMarket matrix coordinate real general\n2 2 ";
  const Strings bands{"--kernel", "*diagonal.batch", "--type", "f64"};
  const Ran swapped = run(joined({file("p.mtx", head + "2\n1 2 3\n2 1 7\n")}, bands));
  EXPECT_EQ(cell(swapped.report, "tridiagonal.batch").verdict, Verdict::pass);
  EXPECT_EQ(cell(swapped.report, "pentadiagonal.batch").verdict, Verdict::pass);
  EXPECT_EQ(run(joined({file("s.mtx", head + "4\n1 1 1\n1 2 1\n2 1 1\n2 2 1\n")}, bands)).status, 3);
}

TEST_F(SparseTable, AHermitianFileRunsInBothComplexTypesAndNotInARealOne) {
  const std::string matrix = file(
      "h.mtx", "%%MatrixMarket matrix coordinate complex hermitian\n2 2 3\n1 1 4 0\n2 1 1 -0.3\n2 2 5 0\n");
  const Ran ran = run({matrix, "--kernel", "ic0.*", "--kernel", "dotci", "--kernel", "spsv.csr.h"});
  ASSERT_EQ(ran.report.results.size(), 8);
  for (const Result& result : ran.report.results) EXPECT_EQ(result.verdict, Verdict::pass) << result.id;
  EXPECT_EQ(ran.report.results.back().format, "c128");
  EXPECT_THAT(run({matrix, "--type", "f32"}).errors, HasSubstr("--type c64"));
  EXPECT_THAT(lastbit({"solve", matrix}).errors, HasSubstr("is complex"));
}

TEST_F(SparseTable, AWrongIndexFailsThoughTheValuesAreRight) {
  const Result result = spoiled([](Plan& plan) { plan.structure[1].ints()[5] = 0; }, "convert.csr.csc");
  EXPECT_EQ(result.verdict, Verdict::fail);
  EXPECT_EQ(result.mismatches, 0U);
}

TEST_F(SparseTable, ALackOfMemoryIsAResultOnlyForARoutineThatRanAlone) {
  std::vector<Routine> catalogue{routine_named("axpyi")};
  catalogue[0].prepare = [](Launcher&, const Problem&) -> Plan { throw NoRoom("there is no room"); };
  TableRequest request{{std::make_shared<NamedMatrix>(load_matrix("poisson2d:3"))}};
  request.options.flag_sets = {{"default"}};
  Target target = open_target(choice_of("cpu"));
  Heartbeat heartbeat;
  const std::vector<Job> jobs = table_jobs(request, catalogue, target, heartbeat);
  EXPECT_EQ(jobs.at(0).run().results.at(0).verdict, Verdict::unavailable);
  EXPECT_THROW(std::async(std::launch::async, jobs.at(1).run).get(), NoRoom);
}

TEST_F(SparseTable, VariationThatBreaksAPromiseFails) {
  const Result result = spoiled([](Plan&) {}, "spmv.coo.atomic", "Its maker promises the same bits");
  EXPECT_EQ(result.verdict, Verdict::fail);
  EXPECT_EQ(result.causes.at(0).allowed_by, "");
}

TEST_F(SparseTable, ARoutineThatDoesNotApplySaysSoWhileTheRestRun) {
  const std::string wide =
      file("wide.mtx", "%%MatrixMarket matrix coordinate real general\n2 3 2\n1 1 0.3\n2 3 0.7\n");
  const Ran all = run({wide});
  EXPECT_EQ(all.status, 0);
  EXPECT_EQ(cell(all.report, "spsv.csr").verdict, Verdict::unavailable);
  EXPECT_EQ(cell(all.report, "ilu0.csr").as<SparseDetails>().applies, false);
  EXPECT_EQ(cell(all.report, "spgemm.csr.sorted").verdict, Verdict::pass);
  EXPECT_EQ(run({wide, "--kernel", "spsv*"}).status, 3);
  EXPECT_THAT(run({"powerlaw:2000", "--kernel", "spmv.ell"}).report.results.at(0).summary,
              HasSubstr("too wide for ELL"));
  EXPECT_EQ(run({wide, "--kernel", "cusparse.*"}).status, 3);
  EXPECT_THAT(lastbit({"sparse", "--kernel", "spmv.csr.straem"}).errors,
              HasSubstr("Did you mean 'spmv.csr.stream'"));
}

TEST_F(SparseTable, ResultsDependOnTheSeedAloneAndNotOnJobsOrOtherRoutines) {
  const Ran one = run({"powerlaw:300", "--kernel", "spmv.coo.atomic", "--jobs", "1"});
  const Ran many = run({"powerlaw:300", "--kernel", "spmv.*", "--jobs", "3"});
  EXPECT_EQ(cell(one.report, "spmv.coo.atomic"), cell(many.report, "spmv.coo.atomic"));
  EXPECT_NE(run({"powerlaw:300", "--kernel", "spmv.coo.atomic", "--seed", "2"}).report.results,
            one.report.results);
}

TEST_F(SparseTable, ABaselineComparesVaryingRoutinesByVerdictAndCauseAlone) {
  const Report before =
      run({"powerlaw:300", "poisson2d:5", "--kernel", "spmv.coo.*", "--type", "f32"}).report;
  Report after = before;
  std::ranges::reverse(after.results);
  for (Result& result : after.results) *result.mismatches += result.distinct > 1U ? 5 : 0;
  EXPECT_THAT(compare_reports(before, after).changes, IsEmpty());
  for (Result& result : after.results) {
    if (result.matrix != "poisson2d:5") continue;
    result.digest = "other";
    if (!result.causes.empty()) result.causes[0].kind = CauseKind::data_race;
  }
  EXPECT_EQ(compare_reports(before, after).changes.size(), 4);
}

TEST_F(SparseTable, TheTextIsRoutineAgainstFlagSet) {
  const Ran ran = lastbit({"sparse", "powerlaw:300", "--target", "cpu", "--kernel", "spmv.coo.*",
                           "--flag-set", "default", "--flag-set", "contract-off"});
  EXPECT_THAT(ran.output, ::testing::ContainsRegex("spmv.coo.atomic +both +varies"));
  EXPECT_THAT(ran.output, ::testing::ContainsRegex("spmv.coo.segmented +both +same"));
  EXPECT_THAT(ran.output, HasSubstr("shuffled"));
}

TEST(GpuSparse, FixedOrderRoutinesGiveTheCpusBitsWithContractionOff) {
  SKIP_UNLESS(has_gpu(), "a GPU");
  const Strings command{"sparse",   "powerlaw:3000", "poisson3d:12", "--runs",   "3",
                        "--kernel", "[!ch]*",        "--kernel",     "convert.*"};
  const Report cpu = lastbit_json(joined(command, {"--target", "cpu", "--flag-set", "contract-off"})).report;
  const Report gpu = lastbit_json(joined(command, {"--target", "cuda", "--flag-set", "no-fmad"})).report;
  ASSERT_EQ(cpu.results.size(), gpu.results.size());
  Strings compared;
  for (std::size_t i = 0; i < cpu.results.size(); ++i) {
    EXPECT_EQ(cpu.results[i].digest, gpu.results[i].digest)
        << cpu.results[i].id << " " << cpu.results[i].matrix;
    if (!cpu.results[i].digest.empty()) append_once(compared, cpu.results[i].id);
  }
  for (const Routine& routine : routines()) {
    if (routine.is_ours() && routine.instead.empty() && !routine.task.conjugated) {
      EXPECT_THAT(compared, Contains(routine.id));
    }
  }
}

TEST(GpuSparse, CusparseKeepsItsPromisesAndVariesWithoutThem) {
  SKIP_UNLESS(has_gpu(), "a GPU");
  const Ran ran = lastbit_json({"sparse", "powerlaw:50000", "--kernel", "cusparse.spmv", "--kernel",
                                "cusparse.spsv*", "--type", "f32"});
  EXPECT_EQ(ran.status, 0);
  for (const char* id : {"spmv.csr.alg2", "spmv.coo.alg2", "spsv"})
    EXPECT_EQ(cell(ran.report, std::string("cusparse.") + id).distinct, 1) << id;
  for (const char* id : {"csr.alg1", "coo.alg1", "csr.alg1.t", "csr.alg2.t", "coo.alg1.t", "coo.alg2.t"})
    EXPECT_THAT(kinds_and_bases(cell(ran.report, std::string("cusparse.spmv.") + id)),
                ElementsAre("atomic-order replayed"))
        << id;
  const Result& solve = cell(ran.report, "cusparse.spsv.t");
  ASSERT_THAT(kinds_and_bases(solve), ElementsAre("atomic-order removed"));
  EXPECT_EQ(solve.causes[0].location, "analysis");
}

TEST(GpuSparse, EveryRoutineOfCusparseIsWithinItsBoundInEachType) {
  SKIP_UNLESS(has_gpu(), "a GPU");
  for (const NumberType& type : number_types) {
    const Ran ran = lastbit_json({"sparse", "poisson2d:15", "powerlaw:301", "--kernel", "cusparse.*",
                                  "--runs", "2", "--type", type.name()});
    for (const Result& result : ran.report.results) {
      // docs/findings.md has these three.
      if (contains(result.id, "blocked_ell") || result.id == "cusparse.spmm.csr.alg3" ||
          result.id == "cusparse.csr2csr_compress")
        continue;
      EXPECT_TRUE(result.verdict <= Verdict::allowed ||
                  (result.verdict == Verdict::unavailable && result.matrix == "powerlaw:301"))
          << result.id << " " << result.format << " " << result.summary;
    }
  }
}

TEST(GpuSparse, ALibraryThatMultipliesInTf32IsFoundOut) {
  SKIP_UNLESS(has_gpu(), "a GPU");
  const Ran ran =
      lastbit_json({"sparse", "poisson2d:50", "--kernel", "cusparse.spmm.blocked_ell.alg1", "--type", "f32"});
  EXPECT_EQ(ran.result().verdict, Verdict::allowed);
  EXPECT_THAT(kinds_and_bases(ran.result()), ElementsAre("double-rounding removed"));
}

}  // namespace
}  // namespace lastbit::test
