// The references of format conversions, whose outputs must be exact.
#include <map>

#include "sparse/kernels/parameters.h"
#include "sparse/reference/table.h"

namespace lastbit::sparse {
namespace {

struct Converted {
  std::vector<double> values;
  std::vector<std::vector<int>> structure;
};

Converted as_coo(const Matrix& a) {
  std::vector<int> rows;
  for (int row = 0; row < a.rows; ++row) rows.insert(rows.end(), a.length(row), row);
  return {a.values, {rows}};
}

// The values of the padded part, then those that spill.
Converted as_hyb(const Matrix& a, int width) {
  const std::size_t places = static_cast<std::size_t>(a.rows) * width;
  Converted hyb{std::vector<double>(places), {std::vector<int>(places, -1), {}, {}}};
  for (int row = 0; row < a.rows; ++row) {
    for (int k = a.offsets[row], j = 0; j < a.length(row); ++k, ++j) {
      if (j < width) {
        hyb.structure[0][(j * a.rows) + row] = a.indices[k];
        hyb.values[(j * a.rows) + row] = a.values[k];
      } else {
        hyb.structure[1].push_back(row);
        hyb.structure[2].push_back(a.indices[k]);
        hyb.values.push_back(a.values[k]);
      }
    }
  }
  return hyb;
}

Converted as_bsr(const Matrix& a) {
  Converted bsr{{}, {{0}, {}}};
  for (int top = 0; top < a.rows; top += bsr_side) {
    std::map<int, std::array<double, std::size_t{bsr_side} * bsr_side>> blocks;
    for (int row = top; row < std::min(top + bsr_side, a.rows); ++row) {
      for (int k = a.offsets[row]; k < a.offsets[row + 1]; ++k)
        blocks[a.indices[k] / bsr_side][((row - top) * bsr_side) + (a.indices[k] % bsr_side)] = a.values[k];
    }
    for (const auto& [column, block] : blocks) {
      bsr.structure[1].push_back(column);
      bsr.values.insert(bsr.values.end(), block.begin(), block.end());
    }
    bsr.structure[0].push_back(static_cast<int>(bsr.structure[1].size()));
  }
  return bsr;
}

Converted converted(const Problem& problem) {
  switch (problem.task.operation) {
    case Operation::to_coo: return as_coo(*problem.a);
    case Operation::to_bsr: return as_bsr(*problem.a);
    case Operation::to_csc: {
      const Matrix t = transposed(*problem.a);
      return {t.values, {t.offsets, t.indices}};
    }
    default: return as_hyb(*problem.a, problem.ell_width());
  }
}

}  // namespace

Reference conversion_reference(const Problem& problem) {
  Converted expected = converted(problem);
  const auto values = std::make_shared<std::vector<double>>(std::move(expected.values));
  Reference reference{values->size(),
                      [values](std::size_t k, const Words&) { return Expected{(*values)[k]}; }};
  for (const std::vector<int>& part : expected.structure)
    reference.structure.insert(reference.structure.end(), part.begin(), part.end());
  return reference;
}

}  // namespace lastbit::sparse
