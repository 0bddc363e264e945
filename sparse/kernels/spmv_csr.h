// y = A x and its transpose, for compressed rows.
#pragma once

#include "sparse/kernels/dialect.h"
#include "sparse/kernels/parameters.h"

namespace lastbit::sparse {

template <class Real>
LASTBIT_INLINE int piece_blocks(const CsrProduct<Real>& p) {
  return (p.piece_count + sums_per_block - 1) / sums_per_block;
}

template <class Real>
LASTBIT_INLINE void sum_pieces(const CsrProduct<Real>& p, Block& b) {
  b.each_sum_in(
      p.piece_count,
      [&](int i, int lane) {
        const Piece piece = p.pieces[i];
        Real sum = 0;
        for (int k = piece.first + lane; k < piece.last; k += lanes)
          sum += p.a.values[k] * p.x[p.a.indices[k]];
        return sum;
      },
      [&](int i, Real sum) {
        const Piece piece = p.pieces[i];
        if (piece.slot < 0) {
          p.y[piece.row] = sum;
        } else if (p.partials != nullptr) {
          p.partials[piece.slot] = sum;
        } else {
          b.atomic_add(p.y, piece.row, sum, piece.slot);
        }
      });
}

// A block streams its entries into shared memory, whatever the lengths of its rows, and then sums each row.
SPARSE_KERNEL(csr_blocks, CsrProduct) {
  if (b.index < piece_blocks(p)) return sum_pieces(p, b);
  const RowBlock own = p.blocks[b.index - piece_blocks(p)];
  SPARSE_SHARED(Real, values, tile);
  SPARSE_SHARED(Real, factors, tile);
  b.each(own.entries, [&](int i) {
    values[i] = p.a.values[own.first_entry + i];
    factors[i] = p.x[p.a.indices[own.first_entry + i]];
  });
  const auto strided_sum = [&](int row, int skip, int stride) {
    Real sum = 0;
    const int last = p.a.offsets[row + 1] - own.first_entry;
    int i = p.a.offsets[row] - own.first_entry + skip;
    // Two at a time, which halves the chain of dependent adds.
    for (; i + stride < last; i += 2 * stride)
      sum += (values[i] * factors[i]) + (values[i + stride] * factors[i + stride]);
    return i < last ? sum + (values[i] * factors[i]) : sum;
  };
  b.each(own.rows, [&](int i) {
    const int row = own.first_row + i;
    if (p.a.offsets[row + 1] - p.a.offsets[row] <= lanes) p.y[row] = strided_sum(row, 0, 1);
  });
  const int* wide_rows = p.listed_rows + own.first_wide;
  b.each_sum(
      own.wides, [&](int i, int lane) { return strided_sum(wide_rows[i], lane, lanes); },
      [&](int i, Real sum) { p.y[wide_rows[i]] = sum; });
}

// Here a piece is a run of the partial sums of one long row.
SPARSE_KERNEL(csr_finish, CsrProduct) {
  b.each_sum_in(
      p.piece_count,
      [&](int i, int lane) {
        Real sum = 0;
        for (int k = p.pieces[i].first + lane; k < p.pieces[i].last; k += lanes) sum += p.partials[k];
        return sum;
      },
      [&](int i, Real sum) { p.y[p.pieces[i].row] = sum; });
}

// One thread for each short row, 32 lanes for a longer one, and several sets of lanes for the longest.
SPARSE_KERNEL(csr_bins, CsrProduct) {
  if (b.index < piece_blocks(p)) return sum_pieces(p, b);
  const int first = (b.index - piece_blocks(p)) * tile;
  b.each(least(tile, p.listed_count - first), [&](int i) {
    const int row = p.listed_rows[first + i];
    Real sum = 0;
    for (int k = p.a.offsets[row]; k < p.a.offsets[row + 1]; ++k) sum += p.a.values[k] * p.x[p.a.indices[k]];
    p.y[row] = sum;
  });
}

template <class Real>
LASTBIT_INLINE void spread_pieces(const CsrProduct<Real>& p, Block& b) {
  const int first = b.index * sums_per_block;
  b.each(least(sums_per_block, p.piece_count - first) * lanes, [&](int i) {
    const Piece piece = p.pieces[first + (i / lanes)];
    for (int k = piece.first + (i % lanes); k < piece.last; k += lanes)
      b.atomic_add(p.y, p.a.indices[k], p.a.values[k] * p.x[piece.row], k);
  });
}

SPARSE_KERNEL(csr_blocks_t, CsrProduct) {
  if (b.index < piece_blocks(p)) return spread_pieces(p, b);
  const RowBlock own = p.blocks[b.index - piece_blocks(p)];
  b.each(own.entries, [&](int i) {
    const int k = own.first_entry + i;
    const int row = row_holding(p.a.offsets, own.first_row, own.first_row + own.rows, k);
    b.atomic_add(p.y, p.a.indices[k], p.a.values[k] * p.x[row], k);
  });
}

SPARSE_KERNEL(csr_bins_t, CsrProduct) {
  if (b.index < piece_blocks(p)) return spread_pieces(p, b);
  const int first = (b.index - piece_blocks(p)) * tile;
  b.each(least(tile, p.listed_count - first), [&](int i) {
    const int row = p.listed_rows[first + i];
    for (int k = p.a.offsets[row]; k < p.a.offsets[row + 1]; ++k)
      b.atomic_add(p.y, p.a.indices[k], p.a.values[k] * p.x[row], k);
  });
}

}  // namespace lastbit::sparse
