// The parameters of the suite's kernels. The host fills them in with `void` for Real.
#pragma once

#include "sparse/kernels/control.h"

namespace lastbit::sparse {

template <class Real>
struct Csr {
  int rows;
  int columns;
  int entries;
  const int* offsets;
  const int* indices;
  Real* values;
};

template <class Real>
struct Coo {
  int entries;
  const int* rows;
  const int* columns;
  Real* values;
};

// Column by column; an index of -1 pads a short row.
template <class Real>
struct Ell {
  int rows;
  int width;
  int* indices;
  Real* values;
};

// Blocks are square, and stored row by row.
inline constexpr int bsr_side = 2;

// A sparse vector x, or a dense one if `indices` is null, with a dense vector y.
template <class Real>
struct Vectors {
  int count;
  const int* indices;
  Real* x;
  Real* y;
  double alpha;
  double beta;
  Real* sums;
};

// A run of one row's entries, which 32 lanes sum. `slot` is -1 if it is the whole row.
struct Piece {
  int row;
  int first;
  int last;
  int slot;
};

// Consecutive rows that fit a tile. Those of more than 32 entries are also in a list of wide rows.
struct RowBlock {
  int first_row;
  int rows;
  int first_entry;
  int entries;
  int first_wide;
  int wides;
};

// The first blocks of the launch take the pieces.
template <class Real>
struct CsrProduct {
  Csr<Real> a;
  const Real* x;
  Real* y;
  const Piece* pieces;
  int piece_count;
  Real* partials;  // Where the sums of pieces go; if null, they are added to y by atomics.
  const RowBlock* blocks;
  const int* listed_rows;  // The wide rows, or the bin of short rows.
  int listed_count;
};

// If `x` is null, the values alone are summed.
template <class Real>
struct CooProduct {
  Coo<Real> a;
  const Real* x;
  Real* y;
  int width;
  int* carry_rows;  // Two for each block; null if there is one block.
  Real* carries;
};

template <class Real>
struct EllProduct {
  Ell<Real> a;
  const Real* x;
  Real* y;
};

// Dense matrices are stored row by row. For BSR, `a` counts blocks, and `rows` and `columns` count numbers.
template <class Real>
struct DenseProduct {
  Csr<Real> a;
  const Real* x;
  Real* y;
  int width;
  int rows;
  int columns;
};
inline constexpr int split_length = 32;

// In BSR, `a` and the list of rows count blocks.
template <class Real>
struct Solving {
  Csr<Real> a;
  const int* rows;  // By level.
  Shares shares;
  const Real* right_side;
  const Real* known;  // The solution itself, or that of the last sweep.
  Real* solution;
  int* changed;  // If not null, it is set where the two differ.
  int width;
  int is_upper;
  int used_lanes;  // A power of two. Unless it is `lanes`, it is more than the terms of any sum.
};

// The values of `a` are the factor itself, or that of the last sweep.
template <class Real>
struct Factoring {
  Csr<Real> a;
  const int* rows;  // Of each entry.
  // The columns of U, and where in `a` their values lie. For IC(0) they are the rows of L, and `sources` is
  // null.
  const int* column_offsets;
  const int* column_indices;
  const int* sources;
  const int* entries;  // In an order in which they can be worked out.
  Shares shares;
  const Real* given;
  Real* factor;
  int* changed;
  int used_lanes;  // As in Solving.
};

inline constexpr int system_length = 64;  // In a batch.

// `from` holds the diagonals, from the lowest, and then the right sides.
template <class Real>
struct Bands {
  int systems;
  int reach;
  const Real* from;
  Real* upper;  // Room for as much as `from`.
  Real* to;
};

// One step of cyclic reduction. Each holds the lower, main and upper diagonals and the right side, in turn.
template <class Real>
struct Reduction {
  int rows;
  int stride;
  const Real* from;
  Real* to;
};

// Output k is the sum of the terms order[starts[k]] and on; term t is left[lefts[t]] * right[rights[t]].
template <class Real>
struct Terms {
  int count;
  const int* starts;
  const int* order;
  const int* outputs;  // Of each term.
  const int* lefts;
  const int* rights;
  const Real* left;
  const Real* right;
  Real* result;
  int side;  // Of a block, which then stands for each number.
};

// For addition, terms below `a.entries` come from `a`, and the rest from `b`.
template <class Real>
struct Addition {
  int count;
  const int* starts;
  const int* order;
  Csr<Real> a;
  Csr<Real> b;
  double alpha;
  double beta;
  Real* result;
  int side;
};

template <class Real>
struct Sampling {
  Coo<Real> a;
  const Real* left;
  const Real* right;  // Column by column.
  int width;
  Real* result;
};

template <class Real>
struct ToEll {
  Csr<Real> a;
  Ell<Real> ell;
  const int* spill_offsets;  // Null if no row is longer than the width.
  int* spill_rows;
  int* spill_columns;
  Real* spill_values;
};

// Marks the entries that are neither padding nor at most `limit` in magnitude, or moves them together.
template <class Real>
struct Pruning {
  Coo<Real> a;
  double limit;
  int* places;
  int* rows;
  int* columns;
  Real* values;
};

template <class Real>
struct ToBsr {
  Coo<Real> a;
  const int* blocks;  // Of each entry.
  Real* values;
};

}  // namespace lastbit::sparse
