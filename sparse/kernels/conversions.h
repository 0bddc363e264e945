// Moves the values of compressed rows into other formats.
#pragma once

#include "sparse/kernels/dialect.h"
#include "sparse/kernels/parameters.h"

namespace lastbit::sparse {

SPARSE_KERNEL(copy_values, Vectors) {
  b.each_in(p.count, [&](int k) { p.y[k] = p.x[p.indices == nullptr ? k : p.indices[k]]; });
}

// What does not fit the width spills into coordinates.
SPARSE_KERNEL(to_ell, ToEll) {
  b.each_in(p.a.rows, [&](int row) {
    const int first = p.a.offsets[row];
    const int length = p.a.offsets[row + 1] - first;
    for (int j = 0; j < p.ell.width; ++j) {
      p.ell.indices[(j * p.a.rows) + row] = j < length ? p.a.indices[first + j] : -1;
      p.ell.values[(j * p.a.rows) + row] = j < length ? p.a.values[first + j] : 0;
    }
    for (int j = p.ell.width; j < length; ++j) {
      const int place = p.spill_offsets[row] + j - p.ell.width;
      p.spill_rows[place] = row;
      p.spill_columns[place] = p.a.indices[first + j];
      p.spill_values[place] = p.a.values[first + j];
    }
  });
}

SPARSE_KERNEL(to_bsr, ToBsr) {
  b.each_in(p.a.entries, [&](int k) {
    const int within = (p.a.rows[k] % bsr_side * bsr_side) + (p.a.columns[k] % bsr_side);
    p.values[(p.blocks[k] * bsr_side * bsr_side) + within] = p.a.values[k];
  });
}

}  // namespace lastbit::sparse
