// Triangular solves, incomplete factorisations and the tridiagonal solve.
#include "sparse/kernels/index_parameters.h"
#include "sparse/routines/families.h"
#include "sparse/running/indices.h"

namespace lastbit::sparse {
namespace {

const std::string solve_kernels = "sparse/kernels/solves.h";

template <class Visit>
void each_run(const Array& list, const std::vector<int>& starts, Visit visit) {
  for (std::size_t i = 0; i + 1 < starts.size(); ++i)
    visit(list.ints() + starts[i], starts[i + 1] - starts[i]);
}

Plan triangular(Launcher& launcher, const Problem& problem) {
  struct Analysis {
    DeviceCsr triangle;
    Levels levels;
  };
  const auto analysis = std::make_shared<Analysis>();
  const DeviceCsr lower = launcher.upload(problem.a);
  const ProblemKind task = problem.task;
  Plan plan = dense_plan(launcher, problem);
  plan.analyse = [=, &launcher] {
    const DeviceCsr upper = to_csc(launcher, lower);
    *analysis = task.transposed ? Analysis{upper, levels_of(launcher, upper, lower)}
                                : Analysis{lower, levels_of(launcher, lower, upper)};
  };
  plan.run = [=, &launcher](Plan& own) {
    each_run(analysis->levels.rows, analysis->levels.starts, [&](const int* rows, int count) {
      launcher.launch(solve_kernels, "solve_level", blocks_for(count * task.width, sums_per_block),
                      Level<void>{analysis->triangle.view(), rows, count, own.input.data(), own.output.data(),
                                  task.width, task.transposed ? 1 : 0});
    });
  };
  return plan;
}

struct Turns {
  Array entries;
  std::vector<int> starts;
};

// Entry (i, j) needs only entries whose lesser index has an earlier level in the structure of A + A'.
Turns turns_of(Launcher& launcher, const DeviceCsr& a, const Array& rows) {
  const Array greater = launcher.ints(a.entries());
  const Array lesser = launcher.ints(a.entries());
  const Array turns = launcher.ints(a.entries());
  Folding folding{a.entries(),   rows.ints(), a.indices.ints(), greater.ints(),
                  lesser.ints(), nullptr,     turns.ints()};
  launcher.launch_fixed(index_kernels, "fold", blocks_for(a.entries()), folding);
  const DeviceCsr folded = group_pairs(launcher, greater, lesser, a.rows, a.rows).structure;
  const Levels levels = levels_of(launcher, folded, transposed_structure(launcher, folded).first);
  folding.levels = levels.of_row.ints();
  launcher.launch_fixed(index_kernels, "give_turns", blocks_for(a.entries()), folding);
  const int count = 2 * (static_cast<int>(levels.starts.size()) - 1);
  const Sorted sorted = sort_keys(launcher, turns, count);
  return {sorted.order,
          launcher.device().download<int>(offsets_of(launcher, sorted.keys, count).data(), count + 1)};
}

Plan factorisation(Launcher& launcher, const Problem& problem) {
  struct Analysis {
    Array rows;
    std::pair<DeviceCsr, Array> columns;
    Turns turns;
  };
  const auto analysis = std::make_shared<Analysis>();
  const DeviceCsr a = launcher.upload(problem.a);
  Plan plan{.output = launcher.reals(a.entries())};
  plan.analyse = [=, &launcher, is_cholesky = problem.task.operation == Operation::ic0] {
    const Array rows = rows_of(launcher, a);
    *analysis = {rows, is_cholesky ? std::pair(a, Array{}) : transposed_structure(launcher, a),
                 turns_of(launcher, a, rows)};
  };
  plan.run = [=, &launcher](Plan& own) {
    launcher.copy(own.output, a.values);
    Csr<void> factor = a.view();
    factor.values = own.output.data();
    const DeviceCsr& columns = analysis->columns.first;
    each_run(analysis->turns.entries, analysis->turns.starts, [&](const int* entries, int count) {
      launcher.launch(
          solve_kernels, "factor_entries", blocks_for(count, sums_per_block),
          Factoring<void>{factor, analysis->rows.ints(), columns.offsets.ints(), columns.indices.ints(),
                          analysis->columns.second.ints(), entries, count});
    });
  };
  return plan;
}

Plan tridiagonal(Launcher& launcher, const Problem& problem) {
  return {.run =
              [&launcher, rows = problem.a->rows](Plan& own) {
                Array from = own.input;
                for (int stride = 1; stride < rows; stride *= 2) {
                  const Array to = launcher.reals(from.count);
                  launcher.launch(solve_kernels, "reduce_tridiagonal", blocks_for(rows),
                                  Reduction<void>{rows, stride, from.data(), to.data()});
                  from = to;
                }
                launcher.launch(solve_kernels, "finish_tridiagonal", blocks_for(rows),
                                Reduction<void>{rows, 0, from.data(), own.output.data()});
              },
          .input = launcher.upload(problem.x),
          .output = launcher.reals(problem.a->rows)};
}

}  // namespace

std::vector<Routine> solve_routines() {
  return {{"spsv.csr", "solve_level", {Operation::solve}, triangular, solve_kernels},
          {"spsv.csr.t", "solve_level", {Operation::solve, true}, triangular, solve_kernels},
          {"spsm.csr", "solve_level", {Operation::solve, false, dense_width}, triangular, solve_kernels},
          {"spsm.csr.t", "solve_level", {Operation::solve, true, dense_width}, triangular, solve_kernels},
          {"ic0.csr", "factor_entries", {Operation::ic0}, factorisation, solve_kernels},
          {"ilu0.csr", "factor_entries", {Operation::ilu0}, factorisation, solve_kernels},
          {"tridiagonal.pcr", "reduce_tridiagonal", {Operation::tridiagonal}, tridiagonal, solve_kernels}};
}

}  // namespace lastbit::sparse
