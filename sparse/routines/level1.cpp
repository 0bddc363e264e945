// Routines on a sparse vector and a dense one.
#include "sparse/routines/families.h"

namespace lastbit::sparse {
namespace {

// The input is y and then x. Each run works on a copy, of which the output is a part.
Plan elementwise(Launcher& launcher, const Problem& problem, const std::string& kernel) {
  const int count = static_cast<int>(problem.x.size());
  const Array work = launcher.reals(std::int64_t{3} * count);
  const Array y = work.part(0, 2 * count);
  const Array x = work.part(2 * count, count);
  const Array indices = launcher.upload(problem.indices);
  const Array first_x = launcher.upload(problem.x);
  const Array first_y = launcher.upload(problem.y);
  const Operation operation = problem.task.operation;
  const Vectors<void> vectors{count, indices.ints(), x.data(), y.data(), problem.alpha, problem.beta};
  return {.run =
              [=, &launcher, kept = indices](Plan&) {
                if (operation != Operation::gather) launcher.copy(x, first_x);
                launcher.copy(y, first_y);
                launcher.launch(level1_kernels, kernel, blocks_for(count), vectors);
              },
          .output = operation == Operation::gather ? x
                    : operation == Operation::roti ? work
                                                   : y};
}

// The input is x and then y.
Plan dot(Launcher& launcher, const Problem& problem) {
  std::vector<double> both = problem.x;
  both.insert(both.end(), problem.y.begin(), problem.y.end());
  const int count = static_cast<int>(problem.x.size());
  const Array indices = problem.indices.empty() ? Array{} : launcher.upload(problem.indices);
  Plan plan{.input = launcher.upload(both), .output = launcher.reals(1)};
  plan.run = [=, &launcher](Plan& own) {
    Array x = own.input.part(0, count);
    void* y = own.input.part(count, 0).data();
    do {
      const Array sums = x.count > tile ? launcher.reals(blocks_for(x.count)) : own.output;
      launcher.launch(
          level1_kernels, "doti", blocks_for(sums.count, sums_per_block),
          Vectors<void>{x.count, indices.ints(), x.data(), std::exchange(y, nullptr), 0, 0, sums.data()});
      x = sums;
    } while (x.count > 1);
  };
  return plan;
}

Routine row(const std::string& id, Operation operation) {
  const auto prepare = [id](Launcher& launcher, const Problem& problem) {
    return elementwise(launcher, problem, id);
  };
  return {id, id, {operation}, prepare, level1_kernels};
}

}  // namespace

std::vector<Routine> level1_routines() {
  return {row("axpyi", Operation::axpyi),
          {"doti", "doti", {Operation::doti}, dot, level1_kernels},
          row("gather", Operation::gather),
          row("scatter", Operation::scatter),
          row("roti", Operation::roti)};
}

}  // namespace lastbit::sparse
