// Sorts the results of a min or max into cells, with integer arithmetic alone. A cell records what kind each
// operand is, their order, and which of them (or which NaN) came back.
#pragma once

#include "probes/kernels/problem.h"

namespace lastbit::kernels {

// Bits 0-2 and 3-5 hold the operands' kinds, 6-7 their order, 8-11 whether the result is a, b, a quieted or b
// quieted, and 12-14 the result's kind.
constexpr U32 result_is_second = 0xa00;
// Whether every result in the cell is one and the same NaN.
LASTBIT_INLINE bool is_fixed_nan(Cell cell) { return cell >> 12U >= 4; }

template <class Word>
LASTBIT_INLINE Cell minmax_cell(const Layout& format, Word a, Word b, Word got) {
  const auto sign = static_cast<Word>(format.sign_bit);
  const auto quiet = static_cast<Word>(format.quiet_bit);
  const auto infinity = static_cast<Word>(format.infinity[0]);
  const Word unsigned_bits = sign - 1;
  // Zero, subnormal, normal, infinite, signalling, quiet.
  const auto kind = [&](Word x) -> Word {
    const Word size = x & unsigned_bits;
    return Word{size != 0} + Word{size >= 2 * quiet} + Word{size >= infinity} + Word{size > infinity} +
           Word{size >= (infinity | quiet)};
  };
  const auto rank = [&](Word x) -> Word { return (x & sign) != 0 ? ~x & unsigned_bits : x | sign; };
  const Word kind_a = kind(a);
  const Word kind_b = kind(b);
  const Word nan_a = kind_a >> 2U;
  const Word nan_b = kind_b >> 2U;
  const Word order = (nan_a | nan_b) != 0 ? 0 : 1 + Word{rank(a) >= rank(b)} + Word{rank(a) > rank(b)};
  const Word matches = Word{got == a} | Word{got == b} << 1U | (Word{got == (a | quiet)} & nan_a) << 2U |
                       (Word{got == (b | quiet)} & nan_b) << 3U;

  const Word size = got & unsigned_bits;
  Word result = Word{size != 0} + Word{size > infinity} + Word{size >= (infinity | quiet)};
  result = got == unsigned_bits ? 4 : result;
  result = got == (infinity | quiet) ? 5 : result;
  result = got == (sign | infinity | quiet) ? 6 : result;
  return static_cast<Cell>(kind_a | kind_b << 3U | order << 6U | matches << 8U | result << 12U);
}

// Whether all of the second operands from `low` to `high` share one cell, given results that start at `got`
// and rise by `stride`. Kind and order are monotone within a tile, so only a chance equality could hide
// inside.
template <class Word>
LASTBIT_INLINE bool minmax_run_cell(const Layout& format, Word a, Word low, Word high, Word got, Word stride,
                                    Cell& cell) {
  cell = minmax_cell(format, a, low, got);
  if (stride > 1 || cell != minmax_cell<Word>(format, a, high, got + (stride * (high - low)))) return false;
  const auto inside = [&](Word x) {
    const Word twin = format.is_nan(low) ? x ^ static_cast<Word>(format.quiet_bit) : x;
    return (low <= x && x <= high) || (low <= twin && twin <= high);
  };
  return stride == 0 ? !inside(got) : (cell & result_is_second) != 0 && !inside(a);
}

}  // namespace lastbit::kernels
