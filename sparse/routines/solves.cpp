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
    each_run(analysis->levels.rows, analysis->levels.starts, [&](const int* rows, int count) {
      rig.launch(solve_kernels, "solve_level", blocks_for(count * task.width, sums_per_block),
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
Turns turns_of(Rig& rig, const DeviceCsr& a, const Array& rows) {
  const Array greater = rig.ints(a.entries());
  const Array lesser = rig.ints(a.entries());
  const Array turns = rig.ints(a.entries());
  Folding folding{a.entries(),   rows.ints(), a.indices.ints(), greater.ints(),
                  lesser.ints(), nullptr,     turns.ints()};
  rig.launch_fixed(index_kernels, "fold", blocks_for(a.entries()), folding);
  const DeviceCsr folded = group_pairs(rig, greater, lesser, a.rows, a.rows).structure;
  const Levels levels = levels_of(rig, folded, transposed_structure(rig, folded).first);
  folding.levels = levels.of_row.ints();
  rig.launch_fixed(index_kernels, "give_turns", blocks_for(a.entries()), folding);
  const int count = 2 * (static_cast<int>(levels.starts.size()) - 1);
  const Sorted sorted = sort_keys(rig, turns, count);
  return {sorted.order, rig.device().download<int>(offsets_of(rig, sorted.keys, count).data(), count + 1)};
}

Plan factorisation(Rig& rig, const Problem& problem) {
  struct Analysis {
    Array rows;
    std::pair<DeviceCsr, Array> columns;
    Turns turns;
  };
  const auto analysis = std::make_shared<Analysis>();
  const DeviceCsr a = rig.upload(problem.a);
  Plan plan{.output = rig.reals(a.entries())};
  plan.analyse = [=, &rig, is_cholesky = problem.task.operation == Operation::ic0] {
    const Array rows = rows_of(rig, a);
    *analysis = {rows, is_cholesky ? std::pair(a, Array{}) : transposed_structure(rig, a),
                 turns_of(rig, a, rows)};
  };
  plan.run = [=, &rig](Plan& own) {
    rig.copy(own.output, a.values);
    Csr<void> factor = a.view();
    factor.values = own.output.data();
    const DeviceCsr& columns = analysis->columns.first;
    each_run(analysis->turns.entries, analysis->turns.starts, [&](const int* entries, int count) {
      rig.launch(solve_kernels, "factor_entries", blocks_for(count, sums_per_block),
                 Factoring<void>{factor, analysis->rows.ints(), columns.offsets.ints(),
                                 columns.indices.ints(), analysis->columns.second.ints(), entries, count});
    });
  };
  return plan;
}

Plan tridiagonal(Rig& rig, const Problem& problem) {
  return {.run =
              [&rig, rows = problem.a->rows](Plan& own) {
                Array from = own.input;
                for (int stride = 1; stride < rows; stride *= 2) {
                  const Array to = rig.reals(from.count);
                  rig.launch(solve_kernels, "reduce_tridiagonal", blocks_for(rows),
                             Reduction<void>{rows, stride, from.data(), to.data()});
                  from = to;
                }
                rig.launch(solve_kernels, "finish_tridiagonal", blocks_for(rows),
                           Reduction<void>{rows, 0, from.data(), own.output.data()});
              },
          .input = rig.upload(problem.x),
          .output = rig.reals(problem.a->rows)};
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
