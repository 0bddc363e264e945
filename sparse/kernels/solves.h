// Triangular solves and incomplete factorisations, a level of rows at a time, and a tridiagonal solve.
#pragma once

#include "sparse/kernels/dialect.h"
#include "sparse/kernels/parameters.h"

namespace lastbit::sparse {

// The diagonal is a lower row's last entry, and an upper row's first.
SPARSE_KERNEL(solve_level, Level) {
  b.each_sum_in(
      p.count * p.width,
      [&](int i, int lane) {
        const int row = p.rows[i / p.width];
        const int last = p.a.offsets[row + 1] - 1 + p.is_upper;
        Real sum = 0;
        for (int k = p.a.offsets[row] + p.is_upper + lane; k < last; k += lanes)
          sum += p.a.values[k] * p.solution[(p.a.indices[k] * p.width) + (i % p.width)];
        return sum;
      },
      [&](int i, Real sum) {
        const int row = p.rows[i / p.width];
        const int place = (row * p.width) + (i % p.width);
        const Real diagonal = p.a.values[p.is_upper != 0 ? p.a.offsets[row] : p.a.offsets[row + 1] - 1];
        p.solution[place] = (p.right_side[place] - sum) / diagonal;
      });
}

// One block for each row of the lower triangle, which is overwritten from left to right.
SPARSE_KERNEL(ic0_level, Level) {
  const int row = p.rows[b.index];
  const int first = p.a.offsets[row];
  for (int k = first; k < p.a.offsets[row + 1]; ++k) {
    const int column = p.a.indices[k];
    const int diagonal = p.a.offsets[column + 1] - 1;
    b.each_sum(
        1,
        [&](int /*item*/, int lane) {
          Real sum = 0;
          for (int j = p.a.offsets[column] + lane; j < diagonal; j += lanes) {
            const int own = lower_bound(p.a.indices, first, k, p.a.indices[j]);
            if (own < k && p.a.indices[own] == p.a.indices[j]) sum += p.a.values[own] * p.a.values[j];
          }
          return sum;
        },
        [&](int /*item*/, Real sum) {
          const Real rest = p.a.values[k] - sum;
          p.a.values[k] = column == row ? square_root(rest) : rest / p.a.values[diagonal];
        });
  }
}

// One block for each row. Each entry left of the diagonal becomes a multiplier, and updates those after it.
SPARSE_KERNEL(ilu0_level, Level) {
  const int row = p.rows[b.index];
  const int last = p.a.offsets[row + 1];
  for (int k = p.a.offsets[row]; p.a.indices[k] < row; ++k) {
    const int above = p.a.indices[k];
    const int pivot = lower_bound(p.a.indices, p.a.offsets[above], p.a.offsets[above + 1], above);
    b.each(1, [&](int /*item*/) { p.a.values[k] /= p.a.values[pivot]; });
    b.each(p.a.offsets[above + 1] - pivot - 1, [&](int i) {
      const int j = pivot + 1 + i;
      const int own = lower_bound(p.a.indices, k + 1, last, p.a.indices[j]);
      if (own < last && p.a.indices[own] == p.a.indices[j]) p.a.values[own] -= p.a.values[k] * p.a.values[j];
    });
  }
}

// Parallel cyclic reduction: each equation takes in those a stride above and below it.
SPARSE_KERNEL(reduce_tridiagonal, Reduction) {
  const Real* lower = p.from;
  const Real* main = lower + p.rows;
  const Real* upper = main + p.rows;
  const Real* right = upper + p.rows;
  b.each_in(p.rows, [&](int i) {
    const int up = i - p.stride < 0 ? i : i - p.stride;
    const int down = i + p.stride >= p.rows ? i : i + p.stride;
    const Real above = up == i ? 0 : -lower[i] / main[up];
    const Real below = down == i ? 0 : -upper[i] / main[down];
    p.to[i] = above * lower[up];
    p.to[p.rows + i] = main[i] + (above * upper[up]) + (below * lower[down]);
    p.to[(2 * p.rows) + i] = below * upper[down];
    p.to[(3 * p.rows) + i] = right[i] + (above * right[up]) + (below * right[down]);
  });
}

SPARSE_KERNEL(finish_tridiagonal, Reduction) {
  b.each_in(p.rows, [&](int i) { p.to[i] = p.from[(3 * p.rows) + i] / p.from[p.rows + i]; });
}

}  // namespace lastbit::sparse
