// Triangular solves and incomplete factorisations. Each serves compressed rows, as blocks of one entry, and
// BSR; and each can go level by level, or sweep the whole matrix until nothing changes.
#pragma once

#include "sparse/kernels/dialect.h"
#include "sparse/kernels/parameters.h"

namespace lastbit::sparse {

// The numbers in one row of a run of blocks. Position k is number k % side of block k / side.
template <int side>
struct Strip {
  const int* keys;
  int first_block;
  int last_block;

  [[nodiscard]] LASTBIT_INLINE int first() const { return first_block * side; }
  [[nodiscard]] LASTBIT_INLINE int key(int k) const { return (keys[k / side] * side) + (k % side); }
  // The first position whose key is not below this one.
  [[nodiscard]] LASTBIT_INLINE int bound(int key) const {
    const int block = lower_bound(keys, first_block, last_block, key / side);
    return (block * side) + (side > 1 && block < last_block && keys[block] == key / side ? key % side : 0);
  }
  // -1 if the key is not there.
  [[nodiscard]] LASTBIT_INLINE int find(int wanted) const {
    const int k = bound(wanted);
    return k < last_block * side && key(k) == wanted ? k : -1;
  }
};

template <int side>
LASTBIT_INLINE Strip<side> strip_of(const int* offsets, const int* keys, int row) {
  return {keys, offsets[row / side], offsets[(row / side) + 1]};
}

// Where the value at position k of that row is stored.
template <int side>
LASTBIT_INLINE int place_of(int row, int k) {
  return (((k / side * side) + (row % side)) * side) + (k % side);
}

template <class Real>
LASTBIT_INLINE void store_noting_change(Real* to, Real value, const Real* before, int* changed) {
  if (changed != nullptr && !has_same_bits(*before, value)) *changed = 1;
  *to = value;
}

// An item is a row of blocks and a right-hand side. The diagonal block is a lower row's last, and an upper
// row's first.
template <int side, class Real>
LASTBIT_INLINE void solve_share(const Solving<Real>& p, Block& b, Share share) {
  for (int step = 0; step < side; ++step) {
    const auto row_of = [&](int i) {
      return (p.rows[(share.first + i) / p.width] * side) + (p.is_upper != 0 ? side - 1 - step : step);
    };
    const auto diagonal_of = [&](int row) {
      return ((p.is_upper != 0 ? p.a.offsets[row / side] : p.a.offsets[(row / side) + 1] - 1) * side) +
             (row % side);
    };
    b.each_sum(
        share.count,
        [&](int i, int lane) {
          const int row = row_of(i);
          const Strip<side> own = strip_of<side>(p.a.offsets, p.a.indices, row);
          const int last = p.is_upper != 0 ? own.last_block * side : diagonal_of(row);
          const Real* known = p.known + ((share.first + i) % p.width);
          Real sum = 0;
          for (int k = (p.is_upper != 0 ? diagonal_of(row) + 1 : own.first()) + lane; k < last; k += lanes)
            sum += p.a.values[place_of<side>(row, k)] * known[own.key(k) * p.width];
          return sum;
        },
        [&](int i, Real sum) {
          const int row = row_of(i);
          const int place = (row * p.width) + ((share.first + i) % p.width);
          const Real diagonal = p.a.values[place_of<side>(row, diagonal_of(row))];
          store_noting_change(p.solution + place, (p.right_side[place] - sum) / diagonal, p.known + place,
                              p.changed);
        },
        p.used_lanes);
  }
}

SPARSE_KERNEL(solve_level, Solving) {
  b.each_share(p.shares, [&](Share share) { solve_share<1>(p, b, share); });
}

SPARSE_KERNEL(solve_block_level, Solving) {
  b.each_share(p.shares, [&](Share share) { solve_share<bsr_side>(p, b, share); });
}

// This lane's part of the sum of l_ik u_kj over k below both. For IC(0), U is the conjugate transpose of L.
template <int side, class Real>
LASTBIT_INLINE Real part_of_update(const Factoring<Real>& p, int row, int column, int lane) {
  const Strip<side> across = strip_of<side>(p.a.offsets, p.a.indices, row);
  const Strip<side> down = strip_of<side>(p.column_offsets, p.column_indices, column);
  const int across_last = across.bound(least(row, column));
  const int down_last = down.bound(least(row, column));
  const auto in_column = [&](int j) {
    if (p.sources == nullptr) return conjugate(p.a.values[place_of<side>(column, j)]);
    return p.a.values[place_of<side>(j, (p.sources[j / side] * side) + (column % side))];
  };
  Real sum = 0;
  if (across_last - across.first() <= down_last - down.first()) {
    for (int k = across.first() + lane; k < across_last; k += lanes) {
      const int j = down.find(across.key(k));
      if (j >= 0) sum += p.a.values[place_of<side>(row, k)] * in_column(j);
    }
  } else {
    for (int j = down.first() + lane; j < down_last; j += lanes) {
      const int k = across.find(down.key(j));
      if (k >= 0) sum += p.a.values[place_of<side>(row, k)] * in_column(j);
    }
  }
  return sum;
}

// Entry (i, j) is a_ij less that sum. Left of the diagonal it is then divided by u_jj. For IC(0) the diagonal
// is the root. An item is a block, whose entries go row by row.
template <int side, class Real>
LASTBIT_INLINE void factor_share(const Factoring<Real>& p, Block& b, Share share) {
  const int* blocks = p.entries + share.first;
  for (int step = 0; step < side * side; ++step) {
    const auto row_of = [&](int i) { return (p.rows[blocks[i]] * side) + (step / side); };
    const auto column_of = [&](int i) { return (p.a.indices[blocks[i]] * side) + (step % side); };
    b.each_sum(
        share.count, [&](int i, int lane) { return part_of_update<side>(p, row_of(i), column_of(i), lane); },
        [&](int i, Real sum) {
          const int column = column_of(i);
          const int place = (blocks[i] * side * side) + step;
          Real entry = p.given[place] - sum;
          if (column < row_of(i)) {
            const int pivot = strip_of<side>(p.a.offsets, p.a.indices, column).bound(column);
            entry = entry / p.a.values[place_of<side>(column, pivot)];
          } else if (p.sources == nullptr) {
            entry = column == row_of(i) ? square_root(entry) : 0;
          }
          store_noting_change(p.factor + place, entry, p.a.values + place, p.changed);
        },
        p.used_lanes);
  }
}

SPARSE_KERNEL(factor_entries, Factoring) {
  b.each_share(p.shares, [&](Share share) { factor_share<1>(p, b, share); });
}

SPARSE_KERNEL(factor_blocks, Factoring) {
  b.each_share(p.shares, [&](Share share) { factor_share<bsr_side>(p, b, share); });
}

}  // namespace lastbit::sparse
