// A real sparse matrix on the host, and the ways to get one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>
#include "support/files.h"
#include "support/sendable.h"

namespace lastbit::sparse {

// Compressed rows. Indices count from zero and rise within a row, and every value is finite.
struct Matrix {
  int rows = 0;
  int columns = 0;
  std::vector<int> offsets{0};
  std::vector<int> indices;
  std::vector<double> values;

  [[nodiscard]] int entries() const { return offsets.back(); }
  [[nodiscard]] int length(int row) const { return offsets[row + 1] - offsets[row]; }
  [[nodiscard]] int longest_row() const;
  [[nodiscard]] int row_of(int entry) const;
  // The position of an entry; -1 if it is not stored.
  [[nodiscard]] int find(int row, int column) const;
  [[nodiscard]] double at(int row, int column) const;

  // Rows are built in order: add to the open one, then end it.
  void add(int column, double value);
  void end_row() { offsets.push_back(static_cast<int>(indices.size())); }

  bool operator==(const Matrix&) const = default;
};
LASTBIT_SENDABLE(Matrix, rows, columns, offsets, indices, values)

// If `sources` is given, it gets the position in `a` of each entry of the result.
Matrix transposed(const Matrix& a, std::vector<int>* sources = nullptr);
// The lower triangle, including the diagonal.
Matrix lower_triangle(const Matrix& a);
// The first row and column whose value differs from its mirror's by more than this fraction.
std::optional<std::pair<int, int>> first_asymmetry(const Matrix& a, double tolerance = 0);
// The rows in the longest chain of dependence in the lower triangle of A + A'.
int level_count(const Matrix& a);

// Why a matrix of this size is refused; empty if it is within the limits and this machine's memory.
std::string size_problem(std::uint64_t rows, std::uint64_t columns, std::uint64_t entries);

struct NamedMatrix {
  std::string name;
  Matrix matrix;
  // What reading had to put right. Rows count from zero.
  std::optional<int> first_unsorted_row;
  std::uint64_t repeats = 0;
};
LASTBIT_SENDABLE(NamedMatrix, name, matrix, first_unsorted_row, repeats)

// A generator such as "poisson2d:3", or else a Matrix Market file. Each throws InputError.
NamedMatrix load_matrix(const std::string& name);
NamedMatrix read_matrix_market(const Path& path);

// A vector that the user saved, with how much of each value the saving kept.
struct SavedVector {
  std::vector<double> values;
  std::vector<double> slack;  // How far each may lie from the value that was saved.
  std::string precision;      // "3 decimals", "6 digits", "f32"
  bool could_be_f32 = false;
};
LASTBIT_SENDABLE(SavedVector, values, slack, precision, could_be_f32)

// Text, .npy or Matrix Market, gzipped or not. Throws InputError unless it holds `length` values. They may be
// infinite or NaN.
SavedVector read_vector(const Path& path, int length);

}  // namespace lastbit::sparse
