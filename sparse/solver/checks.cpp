#include "sparse/solver/checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "sparse/reference/reference.h"

namespace lastbit::sparse {
namespace {

// A solver that was asked for no tolerance is taken to have reached this one.
constexpr double usual_answer_tolerance = 1e-6;
// Assembly in another order leaves mirrored entries a few roundings apart.
constexpr double rounding_asymmetry = 1e-12;

Result check(const std::string& id, Verdict verdict, const std::string& summary) {
  return {.id = "solve." + id, .evidence = Evidence::read_from_code, .verdict = verdict, .summary = summary};
}

Witness witness_of(std::uint64_t row, double got, double expected, const std::string& text) {
  return {{fmt::format("{:#010x}", row)},
          bits_text(value_of(got, formats::f64)),
          bits_text(value_of(expected, formats::f64)),
          text};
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
             : check("input.order", Verdict::allowed, "Put right on reading: " + join(changes, "; ") + ".");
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
  result.first = row;
  result.witnesses = {witness_of(row, a.at(row, column), a.at(column, row), text)};
  return result;
}

Result check_diagonal(const Matrix& a) {
  for (int row = 0; row < a.rows; ++row) {
    if (a.at(row, row) > 0) continue;
    Result result =
        check("input.pivots", Verdict::fail,
              fmt::format("The pivot of row {} is {}, so the matrix is not positive definite.", row,
                          a.find(row, row) < 0 ? "missing" : fmt::format("{}", a.at(row, row))));
    result.first = row;
    return result;
  }
  return check("input.pivots", Verdict::pass, "Every diagonal entry is positive.");
}

// NaN if a value is not finite.
long double row_times(const Matrix& a, int row, const std::vector<double>& x, double less, ExactSum& sum) {
  bool is_finite = true;
  for (int k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
    is_finite = is_finite && std::isfinite(x[a.indices[k]]);
    if (is_finite) sum.add(a.values[k], x[a.indices[k]]);
  }
  sum.add(less, -1);
  const long double result = sum.take();
  return is_finite ? result : NAN;
}

long double norm_of(const std::vector<double>& values) {
  long double squares = 0;
  for (const long double value : values) squares += value * value;
  return std::sqrt(squares);
}

// "rows 4 to 8", "rows 1, 3 and 7 to 9"
std::string rows_text(const std::vector<std::uint64_t>& rows) {
  constexpr std::size_t most_shown = 8;
  Strings runs;
  std::size_t first = 0;
  for (std::size_t last = 0; first < rows.size() && runs.size() < most_shown; first = ++last) {
    while (last + 1 < rows.size() && rows[last + 1] == rows[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(rows[first])
                                 : fmt::format("{} to {}", rows[first], rows[last]));
  }
  if (first < rows.size()) runs.push_back(with_commas(rows.size() - first) + " more");
  const std::string last = runs.back();
  runs.pop_back();
  return (rows.size() == 1 ? "row " : "rows ") + (runs.empty() ? last : join(runs, ", ") + " and " + last);
}

struct Miss {
  double implied;  // The right-hand side that the answer does solve.
  double allowed;
};

// With only the digits that the answer settles.
std::string settled_text(const Miss& miss) {
  if (!std::isfinite(miss.implied) || miss.allowed <= 0) return fmt::format("{}", miss.implied);
  const double unit = std::pow(10.0, std::ceil(std::log10(2 * miss.allowed)));
  return fmt::format("{:.12g}", (std::round(miss.implied / unit) * unit) + 0.0);
}

// Any vector solves some right-hand side. That explains the answer only if it is the shorter story: the
// misses are gross, other rows hold, and they are fewer than the entries that differ from the true solution.
Cause cause_of_misses(const SolveRequest& request, const std::vector<double>& own,
                      const std::vector<std::uint64_t>& rows, const std::vector<Miss>& misses,
                      double tolerance) {
  const SavedVector& answer = *request.answer;
  const std::vector<double>& b = request.right_side;
  std::vector<std::uint64_t> entries;
  const auto size = static_cast<double>(norm_of(own));
  for (std::size_t i = 0; i < answer.values.size(); ++i) {
    const bool differs =
        !own.empty() && std::abs(answer.values[i] - own[i]) > answer.slack[i] + (tolerance * size);
    if (differs || !std::isfinite(answer.values[i])) entries.push_back(i);
  }
  std::size_t gross = 0;
  Strings implied;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    gross += std::abs(misses[i].implied - b[rows[i]]) > 20 * misses[i].allowed ? 1 : 0;
    if (i <= 8) implied.push_back(i < 8 ? settled_text(misses[i]) : "and so on");
  }
  Cause cause{.count = rows.size()};
  cause.witness = witness_of(rows[0], misses[0].implied, b[rows[0]],
                             fmt::format("row {} of A x is {}, and the right-hand side {}; {:.2g} is allowed",
                                         rows[0], implied[0], b[rows[0]], misses[0].allowed));
  if (!entries.empty() && (entries.size() < rows.size() || !std::isfinite(norm_of(answer.values)))) {
    cause.detail =
        fmt::format("the answer itself is wrong in {}, and the failing equations are those that use it",
                    rows_text(entries));
  } else if (rows.size() < b.size() && 2 * gross > rows.size()) {
    cause.kind = CauseKind::changed_input;
    cause.basis = Basis::matched;
    cause.detail = fmt::format(
        "it is the solution for another right-hand side, which holds {} in {}; the other rows hold, so "
        "suspect that "
        "input before the solve",
        join(implied, ", "), rows_text(rows));
    cause.remedy = "set every entry of the right-hand side, and copy all of them to the device";
  } else {
    cause.detail = fmt::format(
        "its relative residual is {:.2g}; the solver may have stopped early, or had another system",
        relative_residual(request.matrix->matrix, answer.values, b));
    cause.remedy = "if its solver was given a looser tolerance, say so with --tolerance";
  }
  return cause;
}

}  // namespace

std::vector<Result> check_inputs(const NamedMatrix& matrix) {
  const Matrix& a = matrix.matrix;
  return {check("input.base", Verdict::pass,
                fmt::format("Every index is within the {} rows and columns; this report counts them from 0.",
                            with_commas(a.rows))),
          check_order(matrix), check_symmetry(a), check_diagonal(a)};
}

double relative_residual(const Matrix& a, const std::vector<double>& x, const std::vector<double>& b) {
  ExactSum sum;
  long double squares = 0;
  for (int row = 0; row < a.rows; ++row) squares += std::pow(row_times(a, row, x, b[row], sum), 2);
  return squares == 0 ? 0 : static_cast<double>(std::sqrt(squares) / norm_of(b));
}

Result check_answer(const SolveRequest& request, const std::vector<double>& own) {
  const Matrix& a = request.matrix->matrix;
  const SavedVector& answer = *request.answer;
  const std::vector<double>& b = request.right_side;
  const double tolerance = request.tolerance.value_or(usual_answer_tolerance);
  const long double unconverged = tolerance * norm_of(b);
  // No solver gets much nearer than a few roundings of the terms of a row.
  const double unit = answer.precision == "f32" || *request.format == formats::f32 ? 0x1p-24 : 0x1p-53;
  std::vector<std::uint64_t> rows;
  std::vector<Miss> misses;
  ExactSum sum;
  for (int row = 0; row < a.rows; ++row) {
    long double allowed = unconverged;
    for (int k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      const int column = a.indices[k];
      allowed +=
          std::abs(a.values[k]) * (answer.slack[column] + (16 * unit * std::abs(answer.values[column])));
    }
    const long double residual = row_times(a, row, answer.values, b[row], sum);
    if (std::abs(residual) <= allowed) continue;
    rows.push_back(row);
    misses.push_back({static_cast<double>(residual + b[row]), static_cast<double>(allowed)});
  }
  const std::string allowing =
      fmt::format("Allowing for {} and a tolerance of {:g}", answer.precision, tolerance);
  Result result =
      rows.empty()
          ? check("answer", Verdict::pass, allowing + ", it satisfies every row.")
          : check("answer", Verdict::fail,
                  fmt::format("{}, it fails {} of {}.", allowing, rows_text(rows), with_commas(a.rows)));
  result.subject = request.answer_name;
  result.checked = a.rows;
  result.mismatches = rows.size();
  result.rows = rows;
  if (rows.empty()) return result;
  result.first = rows[0];
  result.causes = {cause_of_misses(request, own, rows, misses, tolerance)};
  result.witnesses = {*result.causes[0].witness};
  return result;
}

}  // namespace lastbit::sparse
