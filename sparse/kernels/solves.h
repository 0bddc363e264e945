// Triangular solves and incomplete factorisations, a level at a time, and a tridiagonal solve.
#pragma once

#include "sparse/kernels/dialect.h"
#include "sparse/kernels/parameters.h"

namespace lastbit::sparse {

// -1 if the key is not there.
LASTBIT_INLINE int position_of(const int* keys, int first, int last, int key) {
  const int found = lower_bound(keys, first, last, key);
  return found < last && keys[found] == key ? found : -1;
}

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

// Entry (i, j) is a_ij less the sum of l_ik u_kj over k below both. Left of the diagonal it is then divided
// by u_jj. For IC(0), U is L transposed, and the diagonal is the root.
SPARSE_KERNEL(factor_entries, Factoring) {
  const auto in_column = [&](int k) { return p.a.values[p.sources == nullptr ? k : p.sources[k]]; };
  b.each_sum_in(
      p.count,
      [&](int i, int lane) {
        const int row = p.rows[p.entries[i]];
        const int column = p.a.indices[p.entries[i]];
        const int row_first = p.a.offsets[row];
        const int row_last = lower_bound(p.a.indices, row_first, p.a.offsets[row + 1], least(row, column));
        const int first = p.column_offsets[column];
        const int last =
            lower_bound(p.column_indices, first, p.column_offsets[column + 1], least(row, column));
        Real sum = 0;
        if (row_last - row_first <= last - first) {
          for (int k = row_first + lane; k < row_last; k += lanes) {
            const int j = position_of(p.column_indices, first, last, p.a.indices[k]);
            if (j >= 0) sum += p.a.values[k] * in_column(j);
          }
        } else {
          for (int j = first + lane; j < last; j += lanes) {
            const int k = position_of(p.a.indices, row_first, row_last, p.column_indices[j]);
            if (k >= 0) sum += p.a.values[k] * in_column(j);
          }
        }
        return sum;
      },
      [&](int i, Real sum) {
        const int k = p.entries[i];
        const int column = p.a.indices[k];
        const Real rest = p.a.values[k] - sum;
        if (column < p.rows[k]) {
          p.a.values[k] =
              rest /
              p.a.values[lower_bound(p.a.indices, p.a.offsets[column], p.a.offsets[column + 1], column)];
        } else {
          p.a.values[k] = p.sources == nullptr ? square_root(rest) : rest;
        }
      });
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
