#include "sparse/solver/solve.h"

#include <fmt/core.h>

#include <algorithm>

#include "sparse/reference/reference.h"
#include "support/hash.h"

namespace lastbit::sparse {
namespace {

// A solver that was asked for no tolerance is taken to have reached this one.
constexpr double usual_tolerance = 1e-6;
// A miss, or a right-hand side, this many times what is allowed is beyond doubt.
constexpr double clearly = 5;

using Rows = std::vector<std::uint64_t>;

// A x - b, exact but for one rounding. NaN in each row that uses a value that is not finite.
std::vector<double> residuals_of(const Matrix& a, const std::vector<double>& x,
                                 const std::vector<double>& b) {
  std::vector<double> residuals(a.rows);
  ExactSum sum;
  for (int row = 0; row < a.rows; ++row) {
    bool is_finite = true;
    for (int k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      is_finite = is_finite && std::isfinite(x[a.indices[k]]);
      if (is_finite) sum.add(a.values[k], x[a.indices[k]]);
    }
    sum.add(b[row], -1);
    const auto residual = static_cast<double>(sum.take());
    residuals[row] = is_finite ? residual : NAN;
  }
  return residuals;
}

long double norm_of(const std::vector<double>& values) {
  long double squares = 0;
  for (const long double value : values) squares += value * value;
  return std::sqrt(squares);
}

double weight_of(const Matrix& a, int row) { return a.at(row, row) == 0 ? 1 : std::abs(a.at(row, row)); }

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

// The value, printed with only the digits that its tolerance leaves certain.
std::string settled_text(double value, double allowed) {
  if (allowed <= 0) return fmt::format("{}", value);
  const double unit = std::pow(10.0, std::ceil(std::log10(2 * allowed)));
  return fmt::format("{:.12g}", (std::round(value / unit) * unit) + 0.0);
}

struct Misses {
  Rows rows;
  std::vector<double> residuals;
  std::vector<double> allowed;
  bool shows_only_when_scaled = false;
};

class AnswerCheck {
 public:
  AnswerCheck(const SolveRequest& request, const std::vector<double>& own)
      : request_(request),
        a_(request.matrix->matrix),
        b_(request.right_side.values),
        answer_(*request.answer),
        own_(own),
        tolerance_(request.tolerance.value_or(usual_tolerance)),
        misses_(misses_of(answer_.values)) {}

  [[nodiscard]] Result result() const {
    const Rows& rows = misses_.rows;
    Result result{.id = "solve.answer",
                  .subject = request_.answer_name,
                  .evidence = Evidence::read_from_code,
                  .verdict = Verdict::pass,
                  .checked = a_.rows,
                  .mismatches = rows.size(),
                  .details = SparseDetails{.rows = rows}};
    result.digest = hash_of_all({hash_of_numbers(answer_.values), hash_of_numbers(misses_.residuals)});
    const std::string allowing =
        fmt::format("Allowing for {} and a tolerance of {:g}", answer_.precision, tolerance_);
    if (!rows.empty()) {
      result.verdict = Verdict::fail;
      result.summary = fmt::format("{}, it fails {} of {}.", allowing, rows_text(rows), with_commas(a_.rows));
      result.edit<SparseDetails>().first = rows[0];
      result.causes = {cause()};
      result.witnesses = {*result.causes[0].witness};
    } else if (2 * norm_of(unsettled(answer_.values)) > norm_of(b_) &&
               (own_.empty() || !wrong_entries().empty())) {
      result.verdict = Verdict::inconclusive;
      result.summary =
          fmt::format("With {} to a value, a wrong answer could satisfy every row too; save it with more.",
                      answer_.precision);
    } else {
      result.summary = allowing + ", it satisfies every row.";
    }
    return result;
  }

 private:
  // What the printing of x leaves open in each row, and a few roundings, which no solver can better.
  [[nodiscard]] std::vector<double> unsettled(const std::vector<double>& x) const {
    const double unit = answer_.could_be_f32 || *request_.format == formats::f32 ? 0x1p-24 : 0x1p-53;
    std::vector<double> open(a_.rows);
    for (int row = 0; row < a_.rows; ++row) {
      for (int k = a_.offsets[row]; k < a_.offsets[row + 1]; ++k) {
        const int column = a_.indices[k];
        if (std::isfinite(x[column]))
          open[row] += std::abs(a_.values[k]) * (answer_.slack[column] + (16 * unit * std::abs(x[column])));
      }
    }
    return open;
  }

  // The tolerance bounds a norm. The rows to blame are those that pass it alone, or else more than their
  // share.
  [[nodiscard]] Misses misses_of(const std::vector<double>& x) const {
    Misses misses{{}, residuals_of(a_, x, b_), unsettled(x)};
    std::vector<double> excess(a_.rows);
    for (int row = 0; row < a_.rows; ++row) {
      const double residual = misses.residuals[row];
      excess[row] = std::isnan(residual) ? INFINITY : std::max(0.0, std::abs(residual) - misses.allowed[row]);
    }
    long double limit = tolerance_ * norm_of(b_);
    if (norm_of(excess) <= limit) {
      limit = std::sqrt(tolerance_) * row_scaled_norm(a_, b_);
      if (row_scaled_norm(a_, excess) <= limit) return misses;
      misses.shows_only_when_scaled = true;
    }
    const auto weight = [&](int row) { return misses.shows_only_when_scaled ? weight_of(a_, row) : 1; };
    for (const long double share : {limit, limit / std::sqrt(a_.rows)}) {
      for (int row = 0; row < a_.rows; ++row) {
        if (excess[row] > share * weight(row)) misses.rows.push_back(row);
      }
      if (misses.rows.empty()) continue;
      for (int row = 0; row < a_.rows; ++row) misses.allowed[row] += static_cast<double>(share * weight(row));
      break;
    }
    return misses;
  }

  [[nodiscard]] Rows wrong_entries() const {
    const auto allowed = static_cast<double>(tolerance_ * norm_of(own_));
    Rows entries;
    for (std::size_t i = 0; i < own_.size(); ++i) {
      const bool agrees = std::abs(answer_.values[i] - own_[i]) <= answer_.slack[i] + allowed;
      if (!agrees) entries.push_back(i);
    }
    return entries;
  }

  // Whether putting a few entries right mends every row.
  [[nodiscard]] bool is_mended_by(const Rows& entries) const {
    if (entries.empty() || 2 * entries.size() > misses_.rows.size()) return false;
    std::vector<double> mended = answer_.values;
    for (const std::uint64_t i : entries) mended[i] = own_[i];
    return misses_of(mended).rows.empty();
  }

  // Any vector solves some right-hand side. That explains the answer only if most misses are gross, and more
  // rows meet a right-hand side other than zero than luck would have.
  [[nodiscard]] bool solves_another_right_side() const {
    if (own_.empty() || !std::isfinite(norm_of(misses_.residuals))) return false;
    std::ptrdiff_t near = 0;
    int telling = 0;
    for (int row = 0; row < a_.rows; ++row) {
      const double miss = std::abs(misses_.residuals[row]);
      const double allowed = misses_.allowed[row];
      near += miss > allowed && miss <= clearly * allowed ? 1 : 0;
      telling += miss <= allowed && std::abs(b_[row]) > clearly * allowed ? 1 : 0;
    }
    // Were misses spread evenly near zero, there would be four near ones for each lucky row.
    return 2 * near < std::ssize(misses_.rows) && telling > 1 + near;
  }

  [[nodiscard]] std::string implied_text() const {
    constexpr std::size_t most_shown = 8;
    Strings values;
    for (const std::uint64_t row : std::span(misses_.rows).first(std::min(misses_.rows.size(), most_shown)))
      values.push_back(settled_text(misses_.residuals[row] + b_[row], misses_.allowed[row]));
    return join(values, ", ") + (misses_.rows.size() > most_shown ? " and so on" : "");
  }

  [[nodiscard]] Cause cause() const {
    const Rows& rows = misses_.rows;
    const std::uint64_t row = rows[0];
    Cause cause{
        .count = rows.size(),
        .witness = row_witness(
            row, misses_.residuals[row] + b_[row], b_[row],
            fmt::format("in row {}, A x misses the right-hand side of {} by {:.3g}, and {:.2g} is allowed",
                        row, b_[row], misses_.residuals[row], misses_.allowed[row]))};
    const auto is_within_printing = [&](std::uint64_t own) {
      return std::abs(misses_.residuals[own]) <= misses_.allowed[own] + request_.right_side.slack[own];
    };
    if (const Rows entries = wrong_entries(); is_mended_by(entries)) {
      cause.detail = fmt::format(
          "the answer itself is wrong in {}; with that put right, every equation holds", rows_text(entries));
    } else if (solves_another_right_side()) {
      cause.kind = CauseKind::changed_input;
      cause.proof = proof::Prediction{b_.size(), b_.size(), b_.size() - rows.size()};
      cause.detail = fmt::format(
          "it is the solution for another right-hand side, which holds {} in {}; the other rows hold, so "
          "suspect that input before the solve",
          implied_text(), rows_text(rows));
      cause.remedy = "set every entry of the right-hand side, and copy all of them to the device";
    } else if (!std::isfinite(norm_of(answer_.values))) {
      cause.detail = "it holds an infinity or a NaN";
    } else if (misses_.shows_only_when_scaled) {
      cause.detail =
          "a few rows so outweigh the rest that the relative residual meets the tolerance without them";
      cause.remedy = "scale each row by its diagonal before solving";
    } else if (std::ranges::all_of(rows, is_within_printing)) {
      cause.detail = "no miss exceeds the last digit of the right-hand side's file";
      cause.remedy = "save the right-hand side with all its digits";
    } else {
      cause.detail = fmt::format(
          "its relative residual is {:.2g}; the solver may have stopped early, be wrong, or have had another "
          "system",
          relative_residual(a_, answer_.values, b_));
      cause.remedy = "if its solver was given a looser tolerance, say so with --tolerance";
    }
    return cause;
  }

  const SolveRequest& request_;
  const Matrix& a_;
  const std::vector<double>& b_;
  const SavedVector& answer_;
  const std::vector<double>& own_;
  double tolerance_;
  Misses misses_;
};

}  // namespace

Result check_answer(const SolveRequest& request, const std::vector<double>& own) {
  return AnswerCheck(request, own).result();
}

double relative_residual(const Matrix& a, const std::vector<double>& x, const std::vector<double>& b) {
  const long double size = norm_of(residuals_of(a, x, b));
  return size == 0 ? 0 : static_cast<double>(size / norm_of(b));
}

long double row_scaled_norm(const Matrix& a, const std::vector<double>& values) {
  long double squares = 0;
  for (int row = 0; row < a.rows; ++row)
    squares += std::pow(static_cast<long double>(values[row]) / weight_of(a, row), 2);
  return std::sqrt(squares);
}

std::string hash_of_numbers(const std::vector<double>& values) {
  return hash_of({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)});
}

Witness row_witness(std::uint64_t row, double got, double expected, const std::string& text) {
  return {{fmt::format("{:#010x}", row)},
          bits_text(value_of(got, formats::f64)),
          bits_text(value_of(expected, formats::f64)),
          text};
}

}  // namespace lastbit::sparse
