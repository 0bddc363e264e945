#include "sparse/matrices/matrix.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/text.h"

namespace lastbit::sparse {

int Matrix::longest_row() const {
  int longest = 0;
  for (int row = 0; row < rows; ++row) longest = std::max(longest, length(row));
  return longest;
}

int Matrix::row_of(int entry) const {
  return static_cast<int>(std::ranges::upper_bound(offsets, entry) - offsets.begin()) - 1;
}

int Matrix::find(int row, int column) const {
  const auto end = indices.begin() + offsets[row + 1];
  const auto found = std::lower_bound(indices.begin() + offsets[row], end, column);
  return found != end && *found == column ? static_cast<int>(found - indices.begin()) : -1;
}

double Matrix::at(int row, int column) const {
  const int entry = find(row, column);
  return entry < 0 ? 0 : values[entry];
}

void Matrix::add(int column, double value) {
  indices.push_back(column);
  values.push_back(value);
}

Matrix transposed(const Matrix& a, std::vector<int>* sources) {
  Matrix t{a.columns, a.rows, std::vector<int>(a.columns + 1), a.indices, a.values};
  for (const int column : a.indices) ++t.offsets[column + 1];
  std::partial_sum(t.offsets.begin(), t.offsets.end(), t.offsets.begin());
  if (sources != nullptr) sources->resize(a.indices.size());
  std::vector<int> next = t.offsets;
  for (int row = 0; row < a.rows; ++row) {
    for (int k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      const int place = next[a.indices[k]]++;
      t.indices[place] = row;
      t.values[place] = a.values[k];
      if (sources != nullptr) (*sources)[place] = k;
    }
  }
  return t;
}

Matrix lower_triangle(const Matrix& a) {
  Matrix lower{a.rows, a.columns};
  for (int row = 0; row < a.rows; ++row) {
    for (int k = a.offsets[row]; k < a.offsets[row + 1] && a.indices[k] <= row; ++k)
      lower.add(a.indices[k], a.values[k]);
    lower.end_row();
  }
  return lower;
}

std::optional<std::pair<int, int>> first_asymmetry(const Matrix& a, double tolerance) {
  for (int row = 0; row < a.rows; ++row) {
    for (int k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      if (std::abs(a.values[k] - a.at(a.indices[k], row)) > tolerance * std::abs(a.values[k]))
        return std::pair(row, a.indices[k]);
    }
  }
  return std::nullopt;
}

int level_count(const Matrix& a) {
  std::vector<int> levels(a.rows, 1);
  for (int row = 0; row < a.rows; ++row) {
    for (int k = a.offsets[row]; k < a.offsets[row + 1] && a.indices[k] < row; ++k)
      levels[row] = std::max(levels[row], levels[a.indices[k]] + 1);
    for (int k = a.offsets[row + 1] - 1; k >= a.offsets[row] && a.indices[k] > row; --k)
      levels[a.indices[k]] = std::max(levels[a.indices[k]], levels[row] + 1);
  }
  return std::ranges::max(levels);
}

std::string size_problem(std::uint64_t rows, std::uint64_t columns, std::uint64_t entries) {
  constexpr std::uint64_t most_rows = std::uint64_t{1} << 27U;
  constexpr std::uint64_t most_entries = std::uint64_t{1} << 28U;
  if (rows == 0 || columns == 0) return "a matrix needs at least one row and one column";
  if (std::max(rows, columns) > most_rows || entries > most_entries) {
    return fmt::format("the matrix is too large: the limits are {} rows or columns, and {} entries",
                       with_commas(most_rows), with_commas(most_entries));
  }
  // Copies, references and outputs of one matrix-vector product take about this much.
  const std::uint64_t needed = (200 * (rows + columns)) + (80 * entries);
  const auto memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (needed <= memory) return "";
  return fmt::format("the matrix is too large: checking it takes about {} GiB, and this machine has {} GiB",
                     (needed >> 30U) + 1, memory >> 30U);
}

}  // namespace lastbit::sparse
