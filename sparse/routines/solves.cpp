// Triangular solves and incomplete factorisations, by levels or by sweeps, and banded solves.
#include <algorithm>
#include <bit>

#include "sparse/kernels/index_parameters.h"
#include "sparse/routines/families.h"
#include "sparse/running/indices.h"

namespace lastbit::sparse {
namespace {

const std::string solve_kernels = "sparse/kernels/solves.h";
const std::string band_kernels = "sparse/kernels/bands.h";

// For sums of at most a row's terms, or of those up to its diagonal. One more lane is left to add a zero, so
// that the bits are those of the whole tree.
int lanes_for(const Launcher& launcher, const DeviceCsr& a, int side, bool stops_at_diagonal) {
  const std::vector<int> offsets = launcher.read(a.offsets);
  const std::vector<int> indices = stops_at_diagonal ? launcher.read(a.indices) : std::vector<int>{};
  std::ptrdiff_t longest = 1;
  for (int row = 0; row < a.rows; ++row) {
    std::ptrdiff_t end = offsets[row + 1];
    if (stops_at_diagonal)
      end = std::upper_bound(indices.begin() + offsets[row], indices.begin() + end, row) - indices.begin();
    longest = std::max(longest, end - offsets[row]);
  }
  return static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(std::min<std::ptrdiff_t>(longest * side, lanes))));
}

// Runs of items in which each run needs those before it, divided among the blocks of one launch.
class SharedWork {
 public:
  SharedWork() = default;
  SharedWork(Launcher& launcher, const std::vector<int>& starts, int width, int used_lanes)
      : counters_(launcher.ints(finished_counter + 1)) {
    const int most_blocks =
        launcher.device().info().is_host ? 1 : 2 * static_cast<int>(launcher.device().info().units);
    const int per_block = sums_per_block * lanes / used_lanes;
    std::vector<Share> shares;
    for (std::size_t run = 0; run + 1 < starts.size(); ++run) {
      const int last = starts[run + 1] * width;
      const int size = per_block * blocks_for(last - (starts[run] * width), per_block * most_blocks);
      const int needs = static_cast<int>(shares.size());
      for (int first = starts[run] * width; first < last; first += size)
        shares.push_back({first, std::min(size, last - first), needs});
      blocks_ = std::max(blocks_, static_cast<int>(shares.size()) - needs);
    }
    list_ = launcher.upload(shares);
  }

  template <class Parameters>
  void launch(Launcher& launcher, const std::string& kernel, Parameters parameters) const {
    launcher.fill(counters_, 0);
    parameters.shares = {static_cast<Share*>(list_.data()), list_.count, counters_.ints()};
    launcher.launch(solve_kernels, kernel, blocks_, parameters);
  }

 private:
  Array list_;
  Array counters_;
  int blocks_ = 0;
};

// Each sweep settles at least one more level, so `enough` of them reach the fixed point.
struct Sweeps {
  Sweeps(const Matrix& a, int per_level) : enough((per_level * level_count(a)) + 1), entries(a.entries()) {}

  int enough;
  int entries;
};

// Calls sweep(from, to, changed) until `output`, which holds the first guess, no longer changes.
template <class Sweep>
void iterate(Launcher& launcher, const Array& output, const Sweeps& sweeps, Sweep sweep) {
  const std::int64_t most_updates = std::int64_t{1} << (launcher.device().info().is_host ? 21U : 30U);
  constexpr int between_looks = 4;
  const Array other = launcher.reals(output.count);
  const Array changed = launcher.ints(1);
  for (int done = 0; done < sweeps.enough; done += between_looks) {
    if (std::int64_t{done} * sweeps.entries > most_updates) {
      throw DoesNotApply("it has not settled after {} sweeps of {} entries", with_commas(done),
                         with_commas(sweeps.entries));
    }
    launcher.fill(changed, 0);
    for (int i = 1; i <= between_looks; ++i)
      sweep(i % 2 == 1 ? output : other, i % 2 == 1 ? other : output,
            i == between_looks ? changed.ints() : nullptr);
    if (launcher.read(changed, 0) == 0) return;
  }
}

auto triangular(bool by_sweeps) {
  return [by_sweeps](Launcher& launcher, const Problem& problem) {
    struct Analysis {
      DeviceCsr triangle;
      Array rows;
      SharedWork work;
      int used_lanes = 0;
    };
    const auto analysis = std::make_shared<Analysis>();
    const DeviceCsr given = launcher.upload(problem.a);
    const ProblemKind task = problem.task;
    const Sweeps sweeps(*problem.a, 1);
    Plan plan = dense_plan(launcher, problem);
    plan.analyse = [=, &launcher] {
      const auto stored = [&](const DeviceCsr& a) { return task.side == 1 ? a : to_bsr(launcher, a); };
      DeviceCsr own = stored(given);
      DeviceCsr other = stored(to_csc(launcher, given));
      if (task.transposed) std::swap(own, other);
      const Levels levels =
          by_sweeps ? Levels{counting(launcher, own.rows), {0, own.rows}} : levels_of(launcher, own, other);
      const int used =
          analysis->used_lanes != 0 ? analysis->used_lanes : lanes_for(launcher, own, task.side, false);
      *analysis = {own, levels.rows, {launcher, levels.starts, task.width, used}, used};
    };
    plan.run = [=, &launcher](Plan& own) {
      const auto sweep = [&](const Array& known, const Array& solution, int* changed) {
        analysis->work.launch(launcher, task.side == 1 ? "solve_level" : "solve_block_level",
                              Solving<void>{analysis->triangle.view(),
                                            analysis->rows.ints(),
                                            {},
                                            own.input.data(),
                                            known.data(),
                                            solution.data(),
                                            changed,
                                            task.width,
                                            task.transposed ? 1 : 0,
                                            analysis->used_lanes});
      };
      if (!by_sweeps) return sweep(own.output, own.output, nullptr);
      launcher.fill(own.output, 0);
      iterate(launcher, own.output, sweeps, sweep);
    };
    return plan;
  };
}

struct Turns {
  Array entries;
  std::vector<int> starts;
};

// Entry (i, j) needs only entries whose lesser index has an earlier level in the structure of A + A'.
Turns turns_of(Launcher& launcher, const DeviceCsr& a, const Array& rows, bool is_blocked) {
  const Array greater = launcher.ints(a.entries());
  const Array lesser = launcher.ints(a.entries());
  const Array turns = launcher.ints(a.entries());
  Folding folding{a.entries(),   rows.ints(), a.indices.ints(), greater.ints(),
                  lesser.ints(), nullptr,     turns.ints(),     is_blocked ? 1 : 0};
  launcher.launch_fixed(index_kernels, "fold", blocks_for(a.entries()), folding);
  const DeviceCsr folded = group_pairs(launcher, greater, lesser, a.rows, a.rows).structure;
  const Levels levels = levels_of(launcher, folded, transposed_structure(launcher, folded).first);
  folding.levels = levels.of_row.ints();
  launcher.launch_fixed(index_kernels, "give_turns", blocks_for(a.entries()), folding);
  const int count = 2 * (static_cast<int>(levels.starts.size()) - 1);
  const Sorted sorted = sort_keys(launcher, turns, count);
  return {sorted.order, launcher.read(offsets_of(launcher, sorted.keys, count))};
}

auto factorisation(bool by_sweeps) {
  return [by_sweeps](Launcher& launcher, const Problem& problem) {
    struct Analysis {
      Array rows;
      std::pair<DeviceCsr, Array> columns;
      Array entries;
      SharedWork work;
    };
    const auto analysis = std::make_shared<Analysis>();
    const bool is_blocked = problem.task.side > 1;
    const DeviceCsr given = launcher.upload(problem.a);
    const DeviceBsr blocks = is_blocked ? in_blocks(launcher, given) : DeviceBsr{};
    const DeviceCsr a = is_blocked ? blocks.matrix : given;
    const Sweeps sweeps(*problem.a, 2);
    const int used_lanes = lanes_for(launcher, a, problem.task.side, true);
    Plan plan{.output = launcher.reals(given.entries())};
    plan.analyse = [=, &launcher, is_cholesky = problem.task.operation == Operation::ic0] {
      const Array rows = rows_of(launcher, a);
      const Turns turns = by_sweeps ? Turns{counting(launcher, a.entries()), {0, a.entries()}}
                                    : turns_of(launcher, a, rows, is_blocked);
      *analysis = {rows,
                   is_cholesky ? std::pair(a, Array{}) : transposed_structure(launcher, a),
                   turns.entries,
                   {launcher, turns.starts, 1, used_lanes}};
    };
    plan.run = [=, &launcher](Plan& own) {
      const auto sweep = [&](const Array& known, const Array& factor, int* changed) {
        Csr<void> view = a.view();
        view.values = known.data();
        const auto& [columns, sources] = analysis->columns;
        analysis->work.launch(launcher, is_blocked ? "factor_blocks" : "factor_entries",
                              Factoring<void>{view,
                                              analysis->rows.ints(),
                                              columns.offsets.ints(),
                                              columns.indices.ints(),
                                              sources.ints(),
                                              analysis->entries.ints(),
                                              {},
                                              a.values.data(),
                                              factor.data(),
                                              changed,
                                              used_lanes});
      };
      const Array factor = is_blocked ? launcher.reals(a.values.count) : own.output;
      launcher.copy(factor, a.values);
      by_sweeps ? iterate(launcher, factor, sweeps, sweep) : sweep(factor, factor, nullptr);
      if (is_blocked) blocks.read_back(launcher, factor, own.output);
    };
    return plan;
  };
}

Plan tridiagonal(Launcher& launcher, const Problem& problem) {
  return {.run =
              [&launcher, rows = problem.a->rows](Plan& own) {
                Array from = own.input;
                for (int stride = 1; stride < rows; stride *= 2) {
                  const Array to = launcher.reals(from.count);
                  launcher.launch(band_kernels, "reduce_tridiagonal", blocks_for(rows),
                                  Reduction<void>{rows, stride, from.data(), to.data()});
                  from = to;
                }
                launcher.launch(band_kernels, "finish_tridiagonal", blocks_for(rows),
                                Reduction<void>{rows, 0, from.data(), own.output.data()});
              },
          .input = launcher.upload(problem.x),
          .output = launcher.reals(problem.a->rows)};
}

Plan band_batch(Launcher& launcher, const Problem& problem) {
  const int systems = problem.band_rows() / system_length;
  const Array upper = launcher.reals(std::ssize(problem.x));
  return {.run =
              [=, &launcher, reach = problem.band_reach()](Plan& own) {
                launcher.launch(
                    band_kernels, "eliminate_bands", blocks_for(systems, lanes),
                    Bands<void>{systems, reach, own.input.data(), upper.data(), own.output.data()});
              },
          .input = launcher.upload(problem.x),
          .output = launcher.reals(problem.band_rows()),
          .scratch = {{"the upper factor", upper}}};
}

}  // namespace

std::vector<Routine> solve_routines() {
  std::vector<Routine> list;
  for (const int side : {1, bsr_side}) {
    const std::string storage = side == 1 ? "csr" : "bsr";
    for (const int width : {1, dense_width}) {
      for (const bool transposed : {false, true}) {
        list.push_back({(width == 1 ? "spsv." : "spsm.") + storage + (transposed ? ".t" : ""),
                        side == 1 ? "solve_level" : "solve_block_level",
                        {Operation::solve, transposed, width, false, side},
                        triangular(false),
                        solve_kernels});
      }
    }
    for (const Operation operation : {Operation::ic0, Operation::ilu0}) {
      list.push_back({(operation == Operation::ic0 ? "ic0." : "ilu0.") + storage,
                      side == 1 ? "factor_entries" : "factor_blocks",
                      {.operation = operation, .side = side},
                      factorisation(false),
                      solve_kernels});
    }
  }
  append(list,
         {{"spsv.iterative", "solve_level", {Operation::solve}, triangular(true), solve_kernels},
          {"ilu0.iterative", "factor_entries", {Operation::ilu0}, factorisation(true), solve_kernels},
          {"tridiagonal.pcr", "reduce_tridiagonal", {Operation::tridiagonal}, tridiagonal, band_kernels},
          {"tridiagonal.batch", "eliminate_bands", {Operation::tridiagonal_batch}, band_batch, band_kernels},
          {"pentadiagonal.batch",
           "eliminate_bands",
           {Operation::pentadiagonal_batch},
           band_batch,
           band_kernels}});
  return list;
}

}  // namespace lastbit::sparse
