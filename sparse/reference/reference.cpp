// The references of operations whose outputs are sums of products of the inputs.
#include "sparse/reference/reference.h"

#include "sparse/reference/table.h"

namespace lastbit::sparse {
namespace {

Expected two_products(const Limits& limits, double a, double b, double c, double d) {
  RoundingBound bound(limits);
  bound.add(a, b);
  bound.add(c, d);
  return bound.sum();
}

// A dot product is summed 1,024 terms at a time, by 32 lanes of 32 and a tree of depth 5, and so on upwards.
Reference dot_reference(const Problem& p, const Limits& limits) {
  RoundingBound bound(limits);
  for (std::size_t k = 0; k < p.x.size(); ++k) bound.add(p.x[k], p.y[p.indices.empty() ? k : p.indices[k]]);
  int depth = 37;
  for (std::size_t left = p.x.size(); left > 1024; left = (left + 1023) / 1024) depth += 37;
  return from_table({bound.sum(depth)});
}

// The output is y, except that gather gives x, and roti gives y and then x.
Reference vector_reference(const Problem& p, const Limits& limits) {
  const Operation operation = p.task.operation;
  if (operation == Operation::gather)
    return {p.x.size(), [&p](std::size_t k, const Words&) { return Expected{p.y[p.indices[k]]}; }};
  const auto expected = [&p, limits, operation](std::size_t i, const Words&) {
    if (i >= p.y.size()) {
      const std::size_t k = i - p.y.size();
      return two_products(limits, p.alpha, p.x[k], p.beta, p.y[p.indices[k]]);
    }
    if (p.indices[i / 2] != static_cast<int>(i)) return Expected{p.y[i]};
    const double x = p.x[i / 2];
    if (operation == Operation::scatter) return Expected{x};
    return operation == Operation::axpyi ? two_products(limits, p.alpha, x, 1, p.y[i])
                                         : two_products(limits, p.alpha, p.y[i], -p.beta, x);
  };
  return {p.y.size() + (operation == Operation::roti ? p.x.size() : 0), expected};
}

Reference product_reference(const Problem& p, const Limits& limits, unsigned threads) {
  const auto a = p.task.transposed ? std::make_shared<const Matrix>(transposed(*p.a)) : p.a;
  const int width = p.task.width;
  Reference reference = tabulated(p.result_size(), threads, [&](int i) {
    RoundingBound bound(limits);
    for (int k = a->offsets[i / width]; k < a->offsets[(i / width) + 1]; ++k)
      bound.add(a->values[k], p.x[(a->indices[k] * width) + (i % width)]);
    return bound.sum();
  });
  reference.row_of = [width](std::size_t entry) { return static_cast<int>(entry) / width; };
  return reference;
}

// `columns_of(row, list)` adds a row's columns, in any order and as often as it likes.
template <class Columns, class Entry>
Reference sparse_reference(int rows, unsigned threads, Columns columns_of, Entry entry) {
  const auto c = std::make_shared<Matrix>(Matrix{rows});
  std::vector<int> columns;
  for (int row = 0; row < rows; ++row) {
    columns.clear();
    columns_of(row, columns);
    std::ranges::sort(columns);
    c->indices.insert(c->indices.end(), columns.begin(), std::ranges::unique(columns).begin());
    c->end_row();
  }
  Reference reference =
      tabulated(c->entries(), threads, [&](int k) { return entry(c->row_of(k), c->indices[k]); });
  reference.structure = c->offsets;
  reference.structure.insert(reference.structure.end(), c->indices.begin(), c->indices.end());
  reference.row_of = [c](std::size_t k) { return c->row_of(static_cast<int>(k)); };
  return reference;
}

void add_columns(const Matrix& a, int row, std::vector<int>& list) {
  list.insert(list.end(), a.indices.begin() + a.offsets[row], a.indices.begin() + a.offsets[row + 1]);
}

Reference spgemm_reference(const Problem& p, const Limits& limits, unsigned threads) {
  const Matrix& a = *p.a;
  const Matrix by_column = transposed(*p.b);
  return sparse_reference(
      a.rows, threads,
      [&](int row, std::vector<int>& list) {
        for (int k = a.offsets[row]; k < a.offsets[row + 1]; ++k) add_columns(*p.b, a.indices[k], list);
      },
      [&](int row, int column) {
        RoundingBound bound(limits);
        each_shared_column(a, row, by_column, column, a.columns,
                           [&](int k, int j) { bound.add(a.values[k], by_column.values[j]); });
        return bound.sum();
      });
}

Reference spadd_reference(const Problem& p, const Limits& limits, unsigned threads) {
  return sparse_reference(
      p.a->rows, threads,
      [&](int row, std::vector<int>& list) {
        add_columns(*p.a, row, list);
        add_columns(*p.b, row, list);
      },
      [&](int row, int column) {
        return two_products(limits, p.alpha, p.a->at(row, column), p.beta, p.b->at(row, column));
      });
}

Reference sddmm_reference(const Problem& p, const Limits& limits, unsigned threads) {
  const Matrix& a = *p.a;
  const int width = p.task.width;
  Reference reference = tabulated(a.entries(), threads, [&](int k) {
    const int row = a.row_of(k);
    RoundingBound bound(limits);
    bound.add(a.values[k], 1);
    for (int j = 0; j < width; ++j) bound.add(p.x[(row * width) + j], p.y[(a.indices[k] * width) + j]);
    return bound.sum();
  });
  reference.row_of = [&a](std::size_t k) { return a.row_of(static_cast<int>(k)); };
  return reference;
}

}  // namespace

Reference reference_for(const Problem& problem, unsigned threads) {
  const Limits limits(*problem.format);
  switch (problem.task.operation) {
    case Operation::axpyi:
    case Operation::gather:
    case Operation::scatter:
    case Operation::roti: return vector_reference(problem, limits);
    case Operation::doti: return dot_reference(problem, limits);
    case Operation::multiply: return product_reference(problem, limits, threads);
    case Operation::solve: return solve_reference(problem);
    case Operation::ic0:
    case Operation::ilu0: return factor_reference(problem);
    case Operation::tridiagonal: return tridiagonal_reference(problem, threads);
    case Operation::spgemm: return spgemm_reference(problem, limits, threads);
    case Operation::spadd: return spadd_reference(problem, limits, threads);
    case Operation::sddmm: return sddmm_reference(problem, limits, threads);
    default: return conversion_reference(problem);
  }
}

}  // namespace lastbit::sparse
