#include "sparse/cusparse/plans.h"

#include <algorithm>

#include "sparse/routines/families.h"

namespace lastbit::sparse::cusparse {
namespace {

const std::string destroyer = "cusparseDestroySpMat";

// Each slice of rows is padded to its longest, and stored column by column.
Object sliced_ell(Launcher& launcher, const Matrix& a, const Numbers& numbers) {
  constexpr int slice = 32;
  std::vector<std::int64_t> starts{0};
  for (int top = 0; top < a.rows; top += slice) {
    int width = 0;
    for (int row = top; row < std::min(top + slice, a.rows); ++row) width = std::max(width, a.length(row));
    starts.push_back(starts.back() + (std::int64_t{width} * slice));
  }
  require_compact(a, starts.back(), "sliced ELL");
  std::vector<int> indices(starts.back(), -1);
  std::vector<double> values(starts.back());
  for (int row = 0; row < a.rows; ++row) {
    for (int j = 0; j < a.length(row); ++j) {
      const std::int64_t place = starts[row / slice] + (std::int64_t{j} * slice) + (row % slice);
      indices[place] = a.indices[a.offsets[row] + j];
      values[place] = a.values[a.offsets[row] + j];
    }
  }
  const std::vector arrays{launcher.upload(std::vector<int>(starts.begin(), starts.end())),
                           launcher.upload(indices), launcher.upload(values)};
  return create("cusparseCreateSlicedEll", destroyer, arrays, Size{a.rows}, Size{a.columns},
                Size{a.entries()}, Size{starts.back()}, Size{slice}, arrays[0].data(), arrays[1].data(),
                arrays[2].data(), index_32, index_32, base_zero, numbers.type);
}

// Each row of blocks is padded to the longest, and the values form a dense matrix, row by row.
Object blocked_ell(Launcher& launcher, const Matrix& a, const DeviceCsr& bsr, const Numbers& numbers) {
  const Matrix blocks{bsr.rows, bsr.columns,
                      launcher.device().download<int>(bsr.offsets.data(), bsr.offsets.count),
                      launcher.device().download<int>(bsr.indices.data(), bsr.indices.count)};
  const std::int64_t width = blocks.longest_row();
  require_compact(a, width * bsr.rows * bsr_side * bsr_side, "blocked ELL");
  std::vector<int> indices(width * bsr.rows, -1);
  std::vector<double> values(indices.size() * bsr_side * bsr_side);
  for (int row = 0; row < a.rows; ++row) {
    for (int k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      const int j = blocks.find(row / bsr_side, a.indices[k] / bsr_side) - blocks.offsets[row / bsr_side];
      indices[(row / bsr_side * width) + j] = a.indices[k] / bsr_side;
      values[(((row * width) + j) * bsr_side) + (a.indices[k] % bsr_side)] = a.values[k];
    }
  }
  const std::vector arrays{launcher.upload(indices), launcher.upload(values)};
  return create("cusparseCreateBlockedEll", destroyer, arrays, Size{bsr.rows} * bsr_side,
                Size{bsr.columns} * bsr_side, Size{bsr_side}, Size{width} * bsr_side, arrays[0].data(),
                arrays[1].data(), index_32, base_zero, numbers.type);
}

}  // namespace

Stored store(Launcher& launcher, const Problem& problem, Storage storage) {
  const Numbers numbers(*problem.format);
  const DeviceCsr a = launcher.upload(problem.a);
  if (storage == Storage::csr) return {csr(a, numbers), a.rows, a.columns};
  if (storage == Storage::sliced_ell) return {sliced_ell(launcher, *problem.a, numbers), a.rows, a.columns};
  if (storage == Storage::coo) {
    const DeviceCoo coo = to_coo(launcher, a);
    return {create("cusparseCreateCoo", destroyer, {coo.rows, coo.columns, coo.values}, Size{a.rows},
                   Size{a.columns}, Size{a.entries()}, coo.rows.data(), coo.columns.data(), coo.values.data(),
                   index_32, base_zero, numbers.type),
            a.rows, a.columns};
  }
  const DeviceCsr bsr = to_bsr(launcher, a);
  const Object descriptor =
      storage == Storage::blocked_ell
          ? blocked_ell(launcher, *problem.a, bsr, numbers)
          : create("cusparseCreateBsr", destroyer, {bsr.offsets, bsr.indices, bsr.values}, Size{bsr.rows},
                   Size{bsr.columns}, Size{bsr.entries()}, Size{bsr_side}, Size{bsr_side}, bsr.offsets.data(),
                   bsr.indices.data(), bsr.values.data(), index_32, index_32, base_zero, numbers.type,
                   row_major);
  return {descriptor, bsr.rows * bsr_side, bsr.columns * bsr_side};
}

}  // namespace lastbit::sparse::cusparse
