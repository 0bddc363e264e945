// What a routine is asked to compute: an operation, with operands made from one matrix.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "semantics/format.h"
#include "sparse/matrices/matrix.h"
#include "support/errors.h"

namespace lastbit::sparse {

// The routine cannot be run on this matrix. The message says why.
struct DoesNotApply : Error {
  using Error::Error;
};

// docs/sparse.md gives the operands of each.
enum class Operation : std::uint8_t {
  axpyi,
  doti,
  gather,
  scatter,
  roti,
  multiply,
  solve,
  ic0,
  ilu0,
  tridiagonal,
  spgemm,
  spadd,
  sddmm,
  to_coo,
  to_csc,
  to_ell,
  to_hyb,
  to_bsr,
};

// The columns of a dense operand that has more than one.
inline constexpr int dense_width = 8;

struct ProblemKind {
  Operation operation = Operation::multiply;
  bool transposed = false;
  int width = 1;

  bool operator==(const ProblemKind&) const = default;
};

// Every number is one of `format`.
struct Problem {
  ProblemKind task;
  const Format* format = &formats::f64;
  std::shared_ptr<const Matrix> a;
  std::shared_ptr<const Matrix> b;
  std::vector<double> x;
  std::vector<double> y;
  std::vector<int> indices;  // Of a sparse vector; empty if it is dense.
  double alpha = 0;
  double beta = 0;

  // The number of entries in the dense result of a product or a solve.
  [[nodiscard]] int result_size() const { return (task.transposed ? a->columns : a->rows) * task.width; }
  // The entries of a row that go into the ELLPACK part.
  [[nodiscard]] int ell_width() const;
};

double rounded(double value, const Format& format);

// Both throw DoesNotApply if the matrix does not suit the format or the task.
std::shared_ptr<const Matrix> rounded(const std::shared_ptr<const Matrix>& a, const Format& format);
Problem pose(const ProblemKind& task, const std::shared_ptr<const Matrix>& a, const Format& format,
             std::uint64_t seed);

// Throws DoesNotApply if padding rows to this many places in all would waste too much.
void require_compact(const Matrix& a, std::int64_t places, const char* format_name);

// The same problem with every input cut to tf32.
Problem narrowed_twin(const Problem& problem);

bool has_exact_twin(const Problem& problem);
// The same structure with values of 1 and -1, so that no order of summation rounds.
Problem exact_twin(const Problem& problem);

}  // namespace lastbit::sparse
