#include "sparse/reference/problem.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sparse/matrices/random.h"
#include "support/text.h"

namespace lastbit::sparse {
namespace {

// A level is a launch, and a library's solver can take far longer over a chain.
constexpr int most_levels = 20000;
constexpr std::int64_t most_items = std::int64_t{1} << 28U;
constexpr std::int64_t most_products = std::int64_t{1} << 26U;

std::vector<double> operands(std::int64_t count, const Format& format, Random& random) {
  std::vector<double> values(count);
  for (double& value : values) value = rounded(random.operand(), format);
  return values;
}

void require_square(const Matrix& a) {
  if (a.rows != a.columns) {
    throw DoesNotApply("the matrix is rectangular, {} by {}", with_commas(a.rows), with_commas(a.columns));
  }
}

void require_diagonal(const Matrix& a) {
  require_square(a);
  for (int row = 0; row < a.rows; ++row) {
    if (a.at(row, row) == 0) throw DoesNotApply("row {} has a zero pivot", row);
  }
}

void require_levels(const Matrix& a) {
  require_diagonal(a);
  if (const int levels = level_count(a); levels > most_levels) {
    throw DoesNotApply("its rows form a chain of {} levels, and the limit is {}", with_commas(levels),
                       with_commas(most_levels));
  }
}

void require_at_most(std::int64_t count, std::int64_t limit, std::string_view what) {
  if (count > limit)
    throw DoesNotApply("it needs {} {}, and the limit is {}", with_commas(count), what, with_commas(limit));
}

// The sparse vector holds the matrix's values, one in each pair of places of the dense one.
void pose_vectors(Problem& problem, Random& random) {
  const int count = problem.a->entries();
  require_at_most(std::int64_t{3} * count, most_items, "numbers");
  problem.x = problem.a->values;
  problem.y = operands(std::int64_t{2} * count, *problem.format, random);
  problem.indices.resize(count);
  for (int k = 0; k < count; ++k) problem.indices[k] = (2 * k) + random.below(2);
}

void pose_spgemm(Problem& problem) {
  const Matrix& a = *problem.a;
  problem.b = a.rows == a.columns ? problem.a : std::make_shared<Matrix>(transposed(a));
  std::int64_t products = 0;
  for (const int column : a.indices) products += problem.b->length(column);
  if (products == 0) throw DoesNotApply("the product of the matrix with itself has no entries");
  require_at_most(products, most_products, "intermediate products");
}

Matrix upside_down(const Matrix& a) {
  Matrix b{a.rows, a.columns};
  for (int row = a.rows - 1; row >= 0; --row) {
    for (int k = a.offsets[row]; k < a.offsets[row + 1]; ++k) b.add(a.indices[k], a.values[k]);
    b.end_row();
  }
  return b;
}

// x holds the three diagonals and the right-hand side, in turn.
void pose_tridiagonal(Problem& problem, Random& random) {
  const Matrix& a = *problem.a;
  require_diagonal(a);
  for (const int offset : {-1, 0, 1}) {
    for (int row = 0; row < a.rows; ++row) problem.x.push_back(a.at(row, row + offset));
  }
  for (const double value : operands(a.rows, *problem.format, random)) problem.x.push_back(value);
}

template <class Change>
Problem with_each_value(Problem problem, Change change) {
  const auto apply = [&](std::vector<double>& values) {
    std::ranges::transform(values, values.begin(), change);
  };
  for (std::shared_ptr<const Matrix>* matrix : {&problem.a, &problem.b}) {
    if (!*matrix) continue;
    Matrix copy = **matrix;
    apply(copy.values);
    *matrix = std::make_shared<Matrix>(std::move(copy));
  }
  apply(problem.x);
  apply(problem.y);
  return problem;
}

}  // namespace

int Problem::ell_width() const {
  return task.operation == Operation::to_hyb ? (a->entries() + a->rows - 1) / a->rows : a->longest_row();
}

double rounded(double value, const Format& format) {
  return format == formats::f32 ? static_cast<float>(value) : value;
}

std::shared_ptr<const Matrix> rounded(const std::shared_ptr<const Matrix>& a, const Format& format) {
  if (std::ranges::all_of(a->values, [&](double value) { return rounded(value, format) == value; })) return a;
  auto copy = std::make_shared<Matrix>(*a);
  for (int k = 0; k < a->entries(); ++k) {
    copy->values[k] = rounded(a->values[k], format);
    if (std::isinf(copy->values[k]))
      throw DoesNotApply("the value {:g} in row {} overflows {}", a->values[k], a->row_of(k), format.name);
  }
  if (std::ranges::all_of(copy->values, [](double value) { return value == 0; }))
    throw DoesNotApply("every value underflows {}", format.name);
  return copy;
}

void require_compact(const Matrix& a, std::int64_t places, const char* format_name) {
  constexpr std::int64_t always_fine = std::int64_t{1} << 16U;
  if (places > std::min(std::max(std::int64_t{10} * a.entries(), always_fine), 4 * most_items)) {
    throw DoesNotApply("it is too wide for {}: a row of {} entries pads {} to {}", format_name,
                       with_commas(a.longest_row()), with_commas(a.entries()), with_commas(places));
  }
}

Problem pose(const ProblemKind& task, const std::shared_ptr<const Matrix>& a, const Format& format,
             std::uint64_t seed) {
  if (a->entries() == 0) throw DoesNotApply("the matrix has no entries");
  if (task.width > 1)
    require_at_most(std::int64_t{task.width} * (a->entries() + a->rows + a->columns), most_items, "numbers");
  Random random(seed);
  // A rotation's cosine and sine, neither of which multiplies exactly.
  Problem problem{task, &format, a, {}, {}, {}, {}, rounded(0.6, format), rounded(0.8, format)};
  const auto dense = [&](int rows) { return operands(std::int64_t{rows} * task.width, format, random); };
  switch (task.operation) {
    case Operation::axpyi:
    case Operation::doti:
    case Operation::gather:
    case Operation::scatter:
    case Operation::roti: pose_vectors(problem, random); break;
    case Operation::multiply: problem.x = dense(task.transposed ? a->rows : a->columns); break;
    case Operation::solve:
      problem.a = std::make_shared<Matrix>(lower_triangle(*a));
      require_levels(*problem.a);
      problem.x = dense(a->rows);
      break;
    case Operation::ic0:
      require_levels(*a);
      if (const auto place = first_asymmetry(*a)) {
        throw DoesNotApply("the matrix is not symmetric at row {}, column {}", place->first, place->second);
      }
      problem.a = std::make_shared<Matrix>(lower_triangle(*a));
      break;
    case Operation::ilu0: require_levels(*a); break;
    case Operation::tridiagonal: pose_tridiagonal(problem, random); break;
    case Operation::spgemm: pose_spgemm(problem); break;
    case Operation::spadd:
      require_at_most(std::int64_t{2} * a->entries(), most_products, "terms");
      problem.b = std::make_shared<Matrix>(upside_down(*a));
      break;
    case Operation::sddmm:
      problem.x = dense(a->rows);
      problem.y = dense(a->columns);
      break;
    case Operation::to_ell: require_compact(*a, std::int64_t{a->rows} * problem.ell_width(), "ELL"); break;
    case Operation::to_coo:
    case Operation::to_csc:
    case Operation::to_hyb:
    case Operation::to_bsr: break;
  }
  return problem;
}

Problem narrowed_twin(const Problem& problem) {
  constexpr std::uint32_t kept = ~std::uint32_t{0} << formats::tf32.padding;
  return with_each_value(problem, [](double value) {
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(static_cast<float>(value)) & kept);
  });
}

bool has_exact_twin(const Problem& problem) {
  const Operation operation = problem.task.operation;
  const bool only_sums = operation == Operation::multiply || operation == Operation::solve ||
                         operation == Operation::spgemm || operation == Operation::sddmm;
  // No partial sum of that many ones passes 2^24.
  return only_sums && (problem.task.transposed ? problem.a->rows : problem.a->longest_row()) < 1 << 23;
}

Problem exact_twin(const Problem& problem) {
  Problem twin = with_each_value(problem, [](double value) { return std::copysign(1.0, value); });
  if (problem.task.operation != Operation::solve) return twin;
  // Those signs become the solution.
  const std::vector<double> solution = std::exchange(twin.x, std::vector<double>(twin.x.size()));
  const Matrix a = problem.task.transposed ? transposed(*twin.a) : *twin.a;
  const int width = problem.task.width;
  for (int i = 0; i < a.rows * width; ++i) {
    for (int k = a.offsets[i / width]; k < a.offsets[(i / width) + 1]; ++k)
      twin.x[i] += a.values[k] * solution[(a.indices[k] * width) + (i % width)];
  }
  return twin;
}

}  // namespace lastbit::sparse
