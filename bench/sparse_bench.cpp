// Times the sparse suite beside cuSPARSE, in one run. Usage: lastbit_sparse_bench [cpu] [PART...], where the
// parts are kernels, slowest, table, scale and solve. The default is kernels and table. Only the last needs
// no GPU.
#include <ranges>

#include "bench/timing.h"
#include "sparse/running/routine_experiment.h"
#include "sparse/vendor/library.h"
#include "support/parallel.h"

namespace lastbit::sparse {
namespace {

TargetChoice gpu() {
  TargetChoice choice = parse_target("cuda");
  choice.threads = available_cores();
  return choice;
}

// The first routine is the baseline. Each is checked before it is timed.
std::string compare_kernels(Launcher& launcher, const Problem& problem, const Strings& ids) {
  const Reference reference = reference_for(problem, launcher.target.threads);
  std::string text;
  double baseline = 0;
  for (const std::string& id : ids) {
    try {
      // The first trial builds and loads the code, which is no part of the set-up.
      RoutineExperiment(launcher, routine_named(id), problem, reference, {}, 1).observe({}, 1);
      RoutineExperiment trial(launcher, routine_named(id), problem, reference, {}, 1);
      const Observation seen = trial.observe({}, 10);
      if (trial.accuracy_of(seen).outside.count > 0) throw std::logic_error(id + " is wrong");
      const double seconds = trial.seconds({});
      if (baseline == 0) baseline = seconds;
      text += fmt::format("  {:<28}{:>7.3f} ms{:>6.2f}x   {:>2} results in 10 runs   set-up {:.1f} ms\n", id,
                          seconds * 1e3, seconds / baseline, seen.distinct, trial.setup_seconds() * 1e3);
    } catch (const DoesNotApply& reason) {
      text += fmt::format("  {:<28}{}\n", id, reason.what());
    }
  }
  return text;
}

void time_kernels() {
  Heartbeat heartbeat;
  Target target = open_target(gpu());
  fmt::print("{}", target.device->info().name + "; " + target.compiler->name() + "\n");
  Launcher launcher(target, heartbeat);
  for (const char* name : {"poisson2d:2000", "powerlaw:500000"}) {
    const auto a = rounded(std::make_shared<const Matrix>(load_matrix(name).matrix), formats::f32);
    fmt::print("{}", fmt::format("{}: {} rows, {} entries, f32\n", name, with_commas(a->rows),
                                 with_commas(a->entries())));
    fmt::print("{}", compare_kernels(launcher, pose({Operation::multiply}, a, formats::f32, 1),
                                     {"cusparse.spmv.csr.alg2", "cusparse.spmv.csr.alg1", "spmv.csr.stream",
                                      "spmv.ell", "spmv.hyb", "spmv.coo.segmented"}));
    fmt::print("{}", compare_kernels(launcher, pose({Operation::multiply, true}, a, formats::f32, 1),
                                     {"cusparse.spmv.csr.alg1.t", "cusparse.spmv.csr.alg2.t",
                                      "cusparse.spmv.coo.alg1.t", "spmv.csc.t", "spmv.csr.stream.t"}));
  }
}

// The table is many runs of each, so these set its time.
void time_slowest() {
  Heartbeat heartbeat;
  Target target = open_target(gpu());
  Launcher launcher(target, heartbeat);
  for (const char* name : {"powerlaw:50000", "poisson2d:200"}) {
    const auto a = rounded(std::make_shared<const Matrix>(load_matrix(name).matrix), formats::f32);
    std::multimap<double, std::string, std::greater<>> times;
    for (const Routine& routine : routines()) {
      if (!routine.suits(formats::f32) || (!routine.is_ours() && !routine.library->runs_on(target))) continue;
      try {
        const Problem problem = pose(routine.task, a, formats::f32, 1);
        launcher.set({}, 1);
        Plan plan = routine.prepare(launcher, problem);
        const auto once = [&] {
          if (plan.analyse) plan.analyse();
          plan.run(plan);
          target.device->wait();
        };
        once();
        times.emplace(median_seconds(1, once), routine.id);
      } catch (const DoesNotApply&) {  // NOLINT(bugprone-empty-catch): it takes no time.
      }
    }
    for (const auto& [seconds, id] : times | std::views::take(14))
      show(fmt::format("{}: {}, with its analysis", name, id), seconds);
  }
}

void benchmark(Strings parts) {
  if (parts.empty()) parts = {"kernels", "table"};
  if (contains(parts, "kernels")) time_kernels();
  if (contains(parts, "slowest")) time_slowest();

  Commands commands(contains(parts, "cpu") ? "cpu" : "cuda");
  const ScratchFolder cache;
  const auto table = [&](const std::string& matrix, const Strings& more, int warm_runs) {
    commands.time_with(cache, joined({"sparse", matrix, "--kernel", "*spmv.*"}, more), warm_runs, true);
    show_largest_process();
  };
  // Memory rises from each to the next, so the largest process so far is that of the last command.
  if (contains(parts, "scale")) table("poisson2d:2000", {"--type", "f32"}, 1);
  if (contains(parts, "table")) table("poisson2d:2000", {}, contains(parts, "scale") ? 0 : 1);
  if (contains(parts, "scale")) table("poisson2d:6325", {"--type", "f32"}, 0);
  if (contains(parts, "solve")) commands.time({"solve", "poisson2d:100"}, 1, true);
}

}  // namespace
}  // namespace lastbit::sparse

int main(int argc, char** argv) {
  return lastbit::run_benchmark(lastbit::sparse::benchmark, {argv + 1, argv + argc});
}
