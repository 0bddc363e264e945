#include "probes/contraction/evaluation.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "probes/kernels/formula_checker.h"

namespace lastbit {
namespace {

constexpr std::size_t chosen_row_count = 1U << 13U;
constexpr std::size_t user_rows = 1U << 18U;

// A quarter of mixed rows are ordinary throughout. In each other quarter about half the numbers are tiny, of
// any size, or special.
std::uint64_t number_for(RowKind kind, const Format& format, std::uint64_t seed, std::size_t row,
                         unsigned column, std::size_t count) {
  const std::uint64_t random = kernels::random_bits(~seed, (row * kernels::most_numbers) + column);
  if (format.width() == 1) return random % 2;
  if (format.is_integer()) return 1 + (random % 16);
  const std::uint64_t ordinary = kernels::ordinary_number(precision_of(format), seed, row, column);
  const std::uint64_t sign = ordinary & format.sign_bit();
  const std::uint64_t unit = std::uint64_t{1} << format.fraction_bits;
  const std::uint64_t tiny = sign | ((random >> 4U) % (3 * unit));
  if (kind == RowKind::ordinary) return ordinary;
  if (kind == RowKind::spread) return ordinary + (column == 0 && row % 2 == 1 ? 80 * unit : 0);
  if (kind == RowKind::zeros) return random % 4 == 0 ? sign : ordinary;
  if (kind == RowKind::positive) return ordinary ^ sign;
  if (kind == RowKind::tiny) return column == 0 || random % 2 == 0 ? tiny : ordinary;

  const std::size_t quarter = 4 * row / count;
  if (quarter == 0 || random % 2 == 0) return ordinary;
  if (quarter == 1) return tiny;
  if (quarter == 2) return sign | ((random >> 1U) % infinity(format).bits);
  const std::array specials{
      0UL, 0UL, one(format).bits, infinity(format).bits, quiet_nan(format).bits, largest(format).bits, unit};
  return sign | specials.at((random >> 1U) % specials.size());
}

// How many different results the contractions of each meaning give on a row, added up.
std::vector<std::size_t> scores_of(const Formula& formula, const Rows& rows) {
  std::vector<std::size_t> scores(rows.count);
  for (std::size_t meaning = 0; meaning < formula.meanings.size(); ++meaning) {
    std::vector<kernels::Program> programs;
    for (const Evaluation& evaluation : evaluations_of(formula, meaning)) {
      if (Liberties{Liberty::contraction}.includes(evaluation.taken))
        programs.push_back(program_of(evaluation.tree, formula.variables).value());
    }
    for (std::size_t row = 0; row < rows.count; ++row) {
      std::array<double, 2UL * kernels::most_numbers> registers{};
      for (std::size_t k = 0; k < formula.variables; ++k)
        registers.at(k) = kernels::as_double(precision_of(*formula.format), rows.at(row, k).bits);
      std::set<double> results;
      for (const kernels::Program& program : programs)
        results.insert(kernels::run_program(program, registers.data()));
      scores[row] += results.size();
    }
  }
  return scores;
}

// A lone product and sum comes out nearly always the same whether it is fused or done in a wider format. They
// part where a*b is exactly a tie and c is too small for the wider format to keep.
void plant_ties(Rows& rows) {
  const Format& format = *rows.formats[0];
  const std::uint64_t unit = std::uint64_t{1} << format.fraction_bits;
  constexpr std::size_t ties = 16;
  for (std::size_t i = 0; i < ties; ++i) {
    const std::size_t row = deciding_rows - 1 - i;
    rows.bits[row] = one(format).bits + (13 * unit) + (unit / 2);
    rows.bits[rows.count + row] = one(format).bits + (i | 1U);
    rows.bits[(2 * rows.count) + row] = unit | (i % 2 == 0 ? 0 : format.sign_bit());
  }
}

}  // namespace

Rows make_rows(const Formula& formula, const std::vector<const Format*>& formats, std::uint64_t seed) {
  Rows rows{formats, formula.user && formats.size() <= kernels::most_numbers ? user_rows : chosen_row_count};
  for (unsigned column = 0; column < formats.size(); ++column) {
    for (std::size_t row = 0; row < rows.count; ++row) {
      rows.bits.push_back(number_for(formula.rows, *formats[column], seed, row, column, rows.count));
    }
  }
  if (!formula.is_contraction_probe() || formula.rows != RowKind::ordinary) return rows;

  const std::vector<std::size_t> scores = scores_of(formula, rows);
  std::vector<std::size_t> order(rows.count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t row) { return scores[row]; });
  Rows sorted{formats, rows.count};
  for (std::size_t column = 0; column < formats.size(); ++column) {
    for (const std::size_t row : order) sorted.bits.push_back(rows.at(row, column).bits);
  }
  if (formula.variables == 3) plant_ties(sorted);
  return sorted;
}

}  // namespace lastbit
