// Triangular solves, incomplete factorisations and the tridiagonal solve.
#include "sparse/routines/families.h"
#include "sparse/running/indices.h"

namespace lastbit::sparse {
namespace {

const std::string file = "sparse/kernels/solves.h";

template <class Visit>
void each_level(const Levels& levels, Visit visit) {
  for (std::size_t i = 0; i + 1 < levels.starts.size(); ++i)
    visit(levels.rows.ints() + levels.starts[i], levels.starts[i + 1] - levels.starts[i]);
}

Plan triangular(Rig& rig, const Problem& problem) {
  struct Analysis {
    DeviceCsr triangle;
    Levels levels;
  };
  const auto analysis = std::make_shared<Analysis>();
  const DeviceCsr lower = rig.upload(problem.a);
  const Task task = problem.task;
  Plan plan = dense_plan(rig, problem);
  plan.analyse = [=, &rig] {
    const DeviceCsr upper = to_csc(rig, lower);
    *analysis = task.transposed ? Analysis{upper, levels_of(rig, upper, lower)}
                                : Analysis{lower, levels_of(rig, lower, upper)};
  };
  plan.run = [=, &rig](Plan& own) {
    each_level(analysis->levels, [&](const int* rows, int count) {
      rig.launch(file, "solve_level", blocks_for(count * task.width, sums_per_block),
                 Level<void>{analysis->triangle.view(), rows, count, own.input.data(), own.output.data(),
                             task.width, task.transposed ? 1 : 0});
    });
  };
  return plan;
}

auto factorisation(const std::string& kernel) {
  return [=](Rig& rig, const Problem& problem) {
    const DeviceCsr a = rig.upload(problem.a);
    const DeviceCsr lower = rig.upload(std::make_shared<const Matrix>(lower_triangle(*problem.a)));
    const auto levels = std::make_shared<Levels>();
    Plan plan{.output = rig.reals(a.entries())};
    plan.analyse = [=, &rig] { *levels = levels_of(rig, lower, to_csc(rig, lower)); };
    plan.run = [=, &rig](Plan& own) {
      rig.copy(own.output, a.values);
      Csr<void> factor = a.view();
      factor.values = own.output.data();
      each_level(*levels, [&](const int* rows, int count) {
        rig.launch(file, kernel, count, Level<void>{factor, rows, count});
      });
    };
    return plan;
  };
}

Plan tridiagonal(Rig& rig, const Problem& problem) {
  return {.run =
              [&rig, rows = problem.a->rows](Plan& own) {
                Array from = own.input;
                for (int stride = 1; stride < rows; stride *= 2) {
                  const Array to = rig.reals(from.count);
                  rig.launch(file, "reduce_tridiagonal", blocks_for(rows),
                             Reduction<void>{rows, stride, from.data(), to.data()});
                  from = to;
                }
                rig.launch(file, "finish_tridiagonal", blocks_for(rows),
                           Reduction<void>{rows, 0, from.data(), own.output.data()});
              },
          .input = rig.upload(problem.x),
          .output = rig.reals(problem.a->rows)};
}

}  // namespace

std::vector<Routine> solve_routines() {
  return {{"spsv.csr", "solve_level", {Operation::solve}, triangular, file},
          {"spsv.csr.t", "solve_level", {Operation::solve, true}, triangular, file},
          {"spsm.csr", "solve_level", {Operation::solve, false, dense_width}, triangular, file},
          {"spsm.csr.t", "solve_level", {Operation::solve, true, dense_width}, triangular, file},
          {"ic0.csr", "ic0_level", {Operation::ic0}, factorisation("ic0_level"), file},
          {"ilu0.csr", "ilu0_level", {Operation::ilu0}, factorisation("ilu0_level"), file},
          {"tridiagonal.pcr", "reduce_tridiagonal", {Operation::tridiagonal}, tridiagonal, file}};
}

}  // namespace lastbit::sparse
