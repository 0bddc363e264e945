#include "sparse/solver/solve.h"

#include <fmt/core.h>

#include "support/hash.h"

namespace lastbit::sparse {
namespace {

// Assembly in another order, even in f32, leaves mirrored entries no further apart than this.
constexpr double rounding_asymmetry = 1e-6;

Result check(const std::string& id, Verdict verdict, const std::string& summary) {
  return {.id = "solve." + id, .evidence = Evidence::read_from_code, .verdict = verdict, .summary = summary};
}

Result check_order(const NamedMatrix& read) {
  Strings changes;
  if (read.first_unsorted_row) {
    changes.push_back(fmt::format(
        "the columns of row {} are not sorted in the file, and were sorted here; incomplete factorisations "
        "need them sorted",
        *read.first_unsorted_row));
  }
  if (read.repeats > 0) changes.push_back(fmt::format("{} summed", plural(read.repeats, "repeated value")));
  return changes.empty()
             ? check("input.order", Verdict::pass, "The columns of each row are sorted, with no repeats.")
             : check("input.order", Verdict::allowed,
                     "Corrected while reading the file: " + join(changes, "; ") + ".");
}

Result check_symmetry(const Matrix& a) {
  const auto gross = first_asymmetry(a, rounding_asymmetry);
  const auto place = gross ? gross : first_asymmetry(a);
  if (!place) return check("input.symmetry", Verdict::pass, "The matrix is symmetric.");
  const auto [row, column] = *place;
  const std::string text = fmt::format("row {0}, column {1} holds {2}, and row {1}, column {0} holds {3}",
                                       row, column, a.at(row, column), a.at(column, row));
  const bool is_triangle =
      lower_triangle(a).entries() == a.entries() || lower_triangle(transposed(a)).entries() == a.entries();
  Result result =
      gross
          ? check("input.symmetry", Verdict::fail,
                  fmt::format(
                      "The matrix is not symmetric, which conjugate gradients needs: {}.{}", text,
                      is_triangle ? " Only one triangle is stored; should its header say 'symmetric'?" : ""))
          : check("input.symmetry", Verdict::allowed,
                  fmt::format("It is symmetric only to rounding: {}.", text));
  result.edit<SparseDetails>().first = row;
  result.witnesses = {row_witness(row, a.at(row, column), a.at(column, row), text)};
  return result;
}

Result check_diagonal(const Matrix& a) {
  for (int row = 0; row < a.rows; ++row) {
    if (a.at(row, row) > 0) continue;
    Result result =
        check("input.pivots", Verdict::fail,
              fmt::format("The pivot of row {} is {}, so the matrix is not positive definite.", row,
                          a.find(row, row) < 0 ? "missing" : fmt::format("{}", a.at(row, row))));
    result.edit<SparseDetails>().first = row;
    return result;
  }
  return check("input.pivots", Verdict::pass, "Every diagonal entry is positive.");
}

}  // namespace

std::vector<Result> check_inputs(const NamedMatrix& matrix) {
  const Matrix& a = matrix.matrix;
  std::vector<Result> results{
      check("input.base", Verdict::pass,
            fmt::format("Every index is within the {} rows and columns; this report counts them from 0.",
                        with_commas(a.rows))),
      check_order(matrix), check_symmetry(a), check_diagonal(a)};
  const std::string digest =
      hash_of_all({hash_of_numbers({a.offsets.begin(), a.offsets.end()}),
                   hash_of_numbers({a.indices.begin(), a.indices.end()}), hash_of_numbers(a.values)});
  // A failed check ends the solve, so no later result would show that the matrix has changed.
  for (Result& result : results) {
    if (result.verdict == Verdict::fail) result.digest = digest;
  }
  return results;
}

}  // namespace lastbit::sparse
