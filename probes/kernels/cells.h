// The cells of a single result and of a whole tile, whatever the operation.
#pragma once

#include "probes/kernels/cast_cells.h"
#include "probes/kernels/inputs.h"
#include "probes/kernels/minmax_cells.h"
#include "subjects/kernels/parameters.h"

namespace lastbit::kernels {

// Word must hold both an input and a result.
template <class Word>
LASTBIT_INLINE Cell cell_of(const Problem& problem, Operands x, U64 got) {
  const auto a = static_cast<Word>(x.a);
  if (problem.operands == 1) return cast_cell<Word>(problem, a, static_cast<Word>(got));
  return minmax_cell<Word>(problem.in, a, static_cast<Word>(x.b), static_cast<Word>(got));
}

// Whether the summary proves that every input of the tile but its first lies in one cell.
template <class Word>
LASTBIT_INLINE bool rest_of_tile(const Problem& problem, Operands start, U32 length,
                                 const TileSummary& summary, Cell& cell) {
  if (summary.regular == 0) return false;
  const auto first = static_cast<Word>(problem.operands == 1 ? start.a : start.b);
  const auto got = static_cast<Word>(summary.second);
  const auto stride = static_cast<Word>(summary.stride);
  const Word last = first + (length - 1);
  if (problem.operands == 1) return cast_run_cell<Word>(problem, first + 1, last, got, stride, cell);
  return minmax_run_cell<Word>(problem.in, static_cast<Word>(start.a), first + 1, last, got, stride, cell);
}

}  // namespace lastbit::kernels
