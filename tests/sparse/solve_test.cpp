#include "sparse/solver/solve.h"

#include <algorithm>

#include "tests/sparse/device_fixture.h"

namespace lastbit::test {
namespace {

using namespace sparse;
using ::testing::DoubleNear;
using ::testing::IsEmpty;
using ::testing::Pointwise;

const Result& stage(const Report& report, const std::string& name) {
  const auto found = std::ranges::find(report.results, "solve." + name, &Result::id);
  if (found == report.results.end()) throw std::logic_error("no result for " + name);
  return *found;
}

using Solve = OnEachTarget;

TEST_P(Solve, ThePoissonSolutionsComeOut) {
  const double c = 5.0 / 6;
  const double e = 7.0 / 6;
  const double m = 5.0 / 3;
  const std::map<std::string, std::vector<double>> solutions{
      {"poisson2d:2", {0.5, 0.5, 0.5, 0.5}},
      {"poisson2d:3", {0.6875, 0.875, 0.6875, 0.875, 1.125, 0.875, 0.6875, 0.875, 0.6875}},
      {"poisson2d:4", {c, e, e, c, e, m, m, e, e, m, m, e, c, e, e, c}}};
  for (const char* library :
       GetParam() == "cpu" ? std::vector{"lastbit"} : std::vector{"lastbit", "cusparse"}) {
    for (const auto& [matrix, solution] : solutions) {
      const Ran ran = on_target({"solve", matrix, "--library", library});
      EXPECT_EQ(ran.status, 0) << ran.output;
      EXPECT_THAT(stage(ran.report, "cg").as<SparseDetails>().solution.value(),
                  Pointwise(DoubleNear(1e-11), solution));
    }
  }
}

TEST_P(Solve, TheWrongAnswerIsTracedToTheRightHandSideAndNotToTheSolve) {
  const std::string answer =
      file("x.txt", "0.607, 0.794, 0.821, 0.634, 0.749, 1.490, 0.179, 0.080, 0.392,\n");
  const Ran ran = on_target({"solve", "poisson2d:3", "--solution", answer});
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(count_verdicts(ran.report.results).at(Verdict::pass), ran.report.results.size() - 1);
  const Result& result = stage(ran.report, "answer");
  EXPECT_THAT(result.as<SparseDetails>().rows.value(), ElementsAre(4, 5, 6, 7, 8));
  EXPECT_THAT(causes_of(result), ElementsAre("changed-input:5"));
  EXPECT_THAT(result.causes[0].detail, HasSubstr("0, 4, 0, -1, 0 in rows 4 to 8"));
  const Ran again =
      on_target({"solve", "poisson2d:3", "--solution", answer, "--rhs", file("b.txt", "1 1 1 1 0 4 0 -1 0")});
  EXPECT_EQ(again.status, 0);
  EXPECT_THAT(stage(again.report, "answer").as<SparseDetails>().rows.value(), IsEmpty());
}

TEST_P(Solve, AStageThatVariesIsNamedWithItsCauseAndTheIterationCounts) {
  const Ran ran = on_target({"solve", "poisson2d:60", "--spmv", "spmv.csr.stream.t", "--type", "f32"});
  EXPECT_EQ(ran.status, 0);
  const Result& whole = stage(ran.report, "cg");
  EXPECT_EQ(whole.verdict, Verdict::allowed);
  EXPECT_EQ(whole.as<SparseDetails>().stage, "solve.spmv");
  EXPECT_EQ(whole.causes.at(0).kind, CauseKind::atomic_order);
  EXPECT_EQ(whole.as<SparseDetails>().iterations->size(), 5);
  EXPECT_EQ(stage(ran.report, "dot").verdict, Verdict::pass);
}

LASTBIT_ON_EACH_TARGET(Solve);

class SolveOnCpu : public WithFiles {
 protected:
  static Ran solved(const Strings& more) { return lastbit_json(joined({"solve", "--target", "cpu"}, more)); }
  std::string matrix(const std::string& text) {
    return file("a.mtx", "%%MatrixMarket matrix coordinate real " + text);
  }
  Result answer(const std::string& text) {
    return stage(solved({"poisson2d:3", "--solution", file("x", text)}).report, "answer");
  }
};

TEST_F(SolveOnCpu, AWrongStageIsNamedWhicheverItIs) {
  for (const auto& [member, id] : {std::pair{&Stages::factor, "solve.factor"},
                                   {&Stages::lower, "solve.lower"},
                                   {&Stages::upper, "solve.upper"},
                                   {&Stages::product, "solve.spmv"},
                                   {&Stages::dot, "solve.dot"}}) {
    SolveRequest request{std::make_shared<NamedMatrix>(load_matrix("poisson2d:6")),
                         {std::vector<double>(36, 1)}};
    const Routine& right = *(request.stages.*member);
    Routine wrong = right;
    wrong.prepare = [&](Launcher& launcher, const Problem& problem) {
      Plan plan = right.prepare(launcher, problem);
      plan.run = [run = plan.run](Plan& own) {
        run(own);
        *static_cast<double*>(own.output.data()) *= 1 + 1e-9;
      };
      return plan;
    };
    request.stages.*member = &wrong;
    Target target = open_target(choice_of("cpu"));
    Heartbeat heartbeat;
    const Report report = solve_jobs(request, target, heartbeat).at(0).run();
    EXPECT_EQ(stage(report, "cg").as<SparseDetails>().stage, id);
    EXPECT_EQ(count_verdicts(report.results).at(Verdict::fail), 2) << id;
  }
}

TEST_F(SolveOnCpu, ARightAnswerPassesAtAnyNumberOfDigits) {
  for (const char* text :
       {"0.7 0.9 0.7 0.9 1.1 0.9 0.7 0.9 0.7", "0.688 0.875 0.688 0.875 1.12 0.875 0.688 0.875 0.688",
        "0.68750000123 0.875 0.6875 0.875 1.125 0.875 0.6875 0.875 0.6875"}) {
    EXPECT_EQ(answer(text).verdict, Verdict::pass) << text;
  }
}

TEST_F(SolveOnCpu, OneWrongEntryIsNotBlamedOnTheRightHandSide) {
  for (const std::string wrong : {"0.6975", "nan"}) {
    const Result result = answer(wrong + " 0.875 0.6875 0.875 1.125 0.875 0.6875 0.875 0.6875");
    EXPECT_THAT(result.as<SparseDetails>().rows.value(), ElementsAre(0, 1, 3));
    EXPECT_EQ(result.causes.at(0).kind, CauseKind::unknown);
    EXPECT_THAT(result.causes.at(0).detail, HasSubstr("wrong in row 0;"));
  }
}

TEST_F(SolveOnCpu, AnAnswerThatSaysNothingDoesNotPass) {
  EXPECT_EQ(answer("[0. 0. 0. 0. 0. 0. 0. 0. 0.]").verdict, Verdict::fail);
  EXPECT_EQ(answer(join(Strings(9, "1e+30"), " ")).verdict, Verdict::inconclusive);
  const std::string zeros = file("zeros", join(Strings(400, "0"), " "));
  EXPECT_EQ(
      stage(solved({"poisson2d:20", "--solution", zeros, "--tolerance", "0.1"}).report, "answer").mismatches,
      400);
}

TEST_F(SolveOnCpu, AnF32AnswerPassesWithAllItsDigitsPrinted) {
  const std::string system = matrix("symmetric\n2 2 3\n1 1 1000.1\n2 1 -1000\n2 2 1000.1\n");
  const std::string x = file("x", "1.000000095367431641e+01 1.000000000000000000e+01");
  EXPECT_EQ(solved({system, "--solution", x}).status, 0);
}

TEST_F(SolveOnCpu, ASolverThatUsedOneTriangleIsNotBlamedOnTheRightHandSide) {
  const Result result =
      answer("0.25 0.3125 0.328125 0.3125 0.40625 0.43359375 0.328125 0.43359375 0.466796875");
  EXPECT_EQ(result.mismatches, 8);
  EXPECT_EQ(result.causes.at(0).kind, CauseKind::unknown);
}

// x = (1, 2, 3), with the first held by a penalty.
TEST_F(SolveOnCpu, AHeavyRowHidesNoOther) {
  const Ran ran = solved({matrix("symmetric\n3 3 6\n1 1 1e30\n2 1 -1\n3 1 -1\n2 2 4\n3 2 -1\n3 3 4\n"),
                          "--rhs", file("b", "1e30 4 9"), "--solution", file("x", "1 0 0")});
  EXPECT_THAT(stage(ran.report, "cg").as<SparseDetails>().solution.value(),
              Pointwise(DoubleNear(1e-10), {1.0, 2.0, 3.0}));
  EXPECT_THAT(stage(ran.report, "answer").as<SparseDetails>().rows.value(), ElementsAre(1, 2));
}

TEST_F(SolveOnCpu, ABaselineHoldsTheSolution) {
  ASSERT_EQ(lastbit({"solve", "poisson2d:5", "--target", "cpu", "--json", path("base.json")}).status, 0);
  EXPECT_EQ(solved({"poisson2d:5", "--baseline", path("base.json")}).status, 0);
  EXPECT_EQ(solved({"poisson2d:5", "--baseline", path("base.json"), "--tolerance", "0.1"}).status, 1);
  const std::string doubled = file("b", join(Strings(25, "2"), " "));
  EXPECT_EQ(solved({"poisson2d:5", "--baseline", path("base.json"), "--rhs", doubled}).status, 1);
}

TEST_F(SolveOnCpu, TheInputsAreCheckedFirst) {
  const Ran unsymmetric = solved({matrix("general\n2 2 3\n1 1 2\n2 1 1\n2 2 2\n")});
  EXPECT_EQ(unsymmetric.status, 1);
  EXPECT_EQ(stage(unsymmetric.report, "input.symmetry").verdict, Verdict::fail);
  EXPECT_EQ(stage(solved({matrix("symmetric\n2 2 2\n1 1 2\n2 1 1\n")}).report, "input.pivots").verdict,
            Verdict::fail);
  const Ran unsorted = solved({matrix("general\n2 2 4\n1 2 1\n1 1 2\n2 1 1\n2 2 2\n")});
  EXPECT_EQ(unsorted.status, 0);
  EXPECT_EQ(stage(unsorted.report, "input.order").verdict, Verdict::allowed);
  const Ran indefinite = solved({matrix("symmetric\n2 2 3\n1 1 1\n2 1 2\n2 2 1\n")});
  EXPECT_EQ(indefinite.status, 1);
  EXPECT_EQ(stage(indefinite.report, "breakdown").as<SparseDetails>().first, 1);
  EXPECT_THAT(lastbit({"solve", matrix("general\n1 2 1\n1 1 1\n")}).errors, HasSubstr("rectangular"));
}

TEST_F(SolveOnCpu, TheScaleOfTheRightHandSideDoesNotMatter) {
  for (const std::string value : {"0", "1e-300", "1e300"}) {
    const Ran ran = solved({"poisson2d:2", "--rhs", file("b", join(Strings(4, value), " "))});
    EXPECT_EQ(ran.status, 0);
    EXPECT_NEAR(stage(ran.report, "cg").as<SparseDetails>().solution.value().at(3), std::stod(value) / 2,
                std::stod(value) * 1e-12);
  }
}

}  // namespace
}  // namespace lastbit::test
