// Sorts the results of a cast into cells, with integer arithmetic alone.
//
// A cell records where the input lies between its two neighbours in the result's format, and which of them
// (or which special value) came back. That settles the verdict for every rounding mode, overflow policy,
// flush and intermediate format at once, so MPFR has only to judge one member of each cell.
#pragma once

#include "probes/kernels/problem.h"

namespace lastbit::kernels {

// Of the input, against the result's format, by rising magnitude.
enum class Range : U8 {
  zero,
  below_least,  // Between zero and the least subnormal.
  subnormal,
  last_subnormal,  // The neighbour above is the least normal number.
  normal,
  top_binade = 9,  // 5 to 8 repeat 1 to 4, for an input that is subnormal in its own format.
  last_step,       // The largest finite value, or just below it.
  brink,           // Less than one step above it.
  beyond,
  infinite,
  quiet_nan,
  signalling_nan,
};
constexpr U32 subnormal_input_shift = 4;

enum class Outcome : U8 {
  down,  // The neighbour nearer to zero, or the exact value.
  up,
  nan,
  largest,  // This and `zero` have the input's sign.
  zero,
  opposite_zero,
  opposite_largest,
  infinity,
  opposite_sign,  // A neighbour, negated.
  other,
  // Then the first five again, for a result that is one of them but for bits that its format does not use.
  // An infinity takes the place of the NaN, which may have any such bits.
  unclean,
};

// Bits 0-3 hold the outcome, 4-6 the quarter of the step, 7 whether the neighbour below is odd, 8-10 whether
// each intermediate format rounds the input to a half step, 11-14 the range, and 15 the sign. For a NaN, bits
// 4-10 say which payload rules give the result.
constexpr U32 tie_position = 3;
LASTBIT_INLINE Outcome outcome_of(Cell cell) { return static_cast<Outcome>(cell & 15U); }
LASTBIT_INLINE bool is_tie(Cell cell) { return (cell >> 4U & 7U) == tie_position; }
LASTBIT_INLINE Range range_of(Cell cell) {
  const U32 range = cell >> 11U & 15U;
  return static_cast<Range>(range >= 5 && range <= 8 ? range - subnormal_input_shift : range);
}

// What is the same for all the inputs of one sign and exponent.
template <class Word>
struct Binade {
  U32 key;  // Equal exactly when two inputs share a binade.
  U32 negative;
  U32 fixed_range;  // For inputs that are not between two finite neighbours.
  U32 is_fixed;
  U32 range_shift;
  // The input's significand is ((x ^ flip) - flip) >> padding & keep | implicit.
  Word flip;
  Word keep;
  Word implicit;
  // The neighbour below is base + (significand >> drop << lift) steps from zero.
  U32 drop;
  U32 lift;
  Word base;
  Word half;
  Word near[3];  // Half a step of each intermediate format.
};

template <class Word>
LASTBIT_INLINE Binade<Word> binade_of(const Problem& problem, Word x) {
  constexpr int word_bits = 8 * sizeof(Word);
  const Layout& in = problem.in;
  const Layout& out = problem.out;
  Binade<Word> binade{};
  binade.negative = (x & static_cast<Word>(in.sign_bit)) != 0;
  const auto fixed = [&](Range range) {
    binade.is_fixed = 1;
    binade.fixed_range = static_cast<U32>(range);
    binade.key = binade.fixed_range << 1U | binade.negative;
    binade.keep = binade.implicit = 0;
    return binade;
  };

  int unit = 0;  // The exponent of the significand's last bit.
  const Word unsigned_x = x & static_cast<Word>(~in.sign_bit);
  if (in.is_integer != 0) {
    binade.flip = binade.negative != 0 ? ~Word{0} : 0;
    binade.keep = static_cast<Word>(in.mask);
  } else if (in.is_nan(x)) {
    const bool signalling = in.has_infinity != 0 && (x & in.quiet_bit) == 0;
    return fixed(signalling ? Range::signalling_nan : Range::quiet_nan);
  } else if (in.has_infinity != 0 && unsigned_x == in.infinity[0]) {
    return fixed(Range::infinite);
  } else {
    const auto field = static_cast<int>(unsigned_x >> (in.padding + in.fraction_bits));
    const bool normal = field != 0 || in.has_zero == 0;
    binade.keep = (Word{1} << in.fraction_bits) - 1;
    binade.implicit = normal ? binade.keep + 1 : 0;
    binade.range_shift = normal ? 0 : subnormal_input_shift;
    unit = in.least_exponent + (normal ? field - static_cast<int>(in.has_zero) : 0);
  }
  const Word significand = (((x ^ binade.flip) - binade.flip) >> in.padding & binade.keep) | binade.implicit;
  if (significand == 0) return fixed(Range::zero);
  const int exponent = unit + leading_bit(significand);
  if (exponent > out.emax) return fixed(Range::beyond);

  binade.key = static_cast<U32>(exponent + 2048) << 5U | binade.negative;
  const int step = out.is_integer != 0 ? 0 : greater(exponent - out.fraction_bits, out.least_exponent);
  // Only a floating-point significand can need the cap, and that leaves it in the first quarter of the step.
  binade.drop = static_cast<U32>(lesser(greater(step - unit, 0), word_bits - 1));
  binade.lift = static_cast<U32>(greater(unit - step, 0));
  binade.base = out.is_integer != 0 ? 0 : static_cast<Word>(step - out.least_exponent) << out.fraction_bits;
  binade.half = Word{1} << binade.drop >> 1U;
  for (int i = 0; i < 3; ++i) {
    const Intermediate& through = problem.through[i];
    const int drop = greater(exponent - through.fraction_bits, through.least_exponent) - unit;
    if (through.fraction_bits != 0 && drop > 0) binade.near[i] = Word{1} << (lesser(drop, word_bits - 3) - 1);
  }
  return binade;
}

// The result's format as seen from one sign, in the word that the loop uses.
template <class Word>
struct Landmarks {
  Word limit, top_binade, least_normal, offset, flip, mask, sign, sign_bit;
  Word zero, opposite_zero, largest, opposite_largest, infinity;
  int padding;

  LASTBIT_INLINE Landmarks(const Layout& out, bool negative) {
    const auto own = [&](const U64* pair) { return static_cast<Word>(negative ? pair[1] : pair[0]); };
    const auto opposite = [&](const U64* pair) { return static_cast<Word>(negative ? pair[0] : pair[1]); };
    const bool whole = out.is_integer != 0;
    limit = own(out.limit);
    top_binade = whole ? limit : limit >> out.fraction_bits << out.fraction_bits;
    least_normal = whole ? 0 : Word{1} << out.fraction_bits;
    offset = out.has_zero != 0 ? 0 : 1;
    flip = whole && negative ? ~Word{0} : 0;
    mask = static_cast<Word>(out.mask);
    sign_bit = static_cast<Word>(out.sign_bit);
    sign = !whole && negative ? sign_bit : 0;
    zero = own(out.zero);
    opposite_zero = opposite(out.zero);
    largest = own(out.largest);
    opposite_largest = opposite(out.largest);
    infinity = own(out.infinity);
    padding = out.padding;
  }

  [[nodiscard]] LASTBIT_INLINE Word encode(Word steps) const {
    return choose<Word>(steps == 0, zero, ((((steps - offset) << padding ^ flip) - flip) & mask) | sign);
  }
};

// Where one input lies.
template <class Word>
struct Place {
  U32 cell;  // With the outcome left blank.
  Word steps;
  Word down, up;  // Encodings.
  Word has_down, has_up;
};

template <class Word>
LASTBIT_INLINE Place<Word> place_of(const Problem& problem, const Binade<Word>& binade,
                                    const Landmarks<Word>& to, Word x) {
  const Word significand =
      (((x ^ binade.flip) - binade.flip) >> problem.in.padding & binade.keep) | binade.implicit;
  const Word whole = significand >> binade.drop;
  const Word rest = significand - (whole << binade.drop);
  const Word steps = binade.base + (whole << binade.lift);
  const Word half = binade.half;
  const Word quarter = half >> 1U;

  Word position = 1 + Word{rest > quarter} + (2 * Word{rest > half}) + Word{rest > half + quarter};
  position = choose<Word>(rest == half, tie_position, position);
  position |= (whole & 1U) << 3U;
  const Word past_half_step = rest & (half - 1);
  const Word distance = lesser<Word>(past_half_step, half - past_half_step);
  for (U32 i = 0; i < 3; ++i) position |= choose<Word>(distance <= binade.near[i], Word{16} << i, 0);
  position = choose<Word>(rest == 0, 0, position);

  const auto number = [](Range range) { return static_cast<Word>(range); };
  Word range = choose<Word>(steps == 0, number(Range::below_least), number(Range::subnormal));
  range = choose<Word>(steps + 1 == to.least_normal, number(Range::last_subnormal), range);
  range = choose<Word>(steps >= to.least_normal, number(Range::normal), range);
  range += binade.range_shift;
  range = choose<Word>(steps >= to.top_binade, number(Range::top_binade), range);
  range = choose<Word>(steps + 1 == to.limit, number(Range::last_step), range);
  range = choose<Word>(steps == to.limit, number(Range::last_step) + Word{rest != 0}, range);
  range = choose<Word>(steps > to.limit, number(Range::beyond), range);
  range = choose<Word>(binade.is_fixed != 0, binade.fixed_range, range);
  position = choose<Word>(range >= number(Range::beyond), 0, position);

  return {static_cast<U32>(position << 4U | range << 11U) | binade.negative << 15U,
          steps,
          to.encode(steps),
          to.encode(steps + 1),
          Word{range < number(Range::beyond)},
          Word{range < number(Range::brink)} & Word{rest != 0}};
}

template <class Word>
LASTBIT_INLINE Cell cell_at(const Layout& out, const Landmarks<Word>& to, const Place<Word>& place,
                            Word got) {
  const auto number = [](Outcome outcome) { return static_cast<Word>(outcome); };
  const auto is_down = [&](Word x) { return Word{x == place.down} & place.has_down; };
  const auto is_up = [&](Word x) { return Word{x == place.up} & place.has_up; };
  Word outcome = number(Outcome::other);
  outcome = choose<Word>((is_down(got ^ to.sign_bit) | is_up(got ^ to.sign_bit)) != 0,
                         number(Outcome::opposite_sign), outcome);
  outcome = choose<Word>(got == to.infinity, number(Outcome::infinity), outcome);
  outcome = choose<Word>(got == to.opposite_largest, number(Outcome::opposite_largest), outcome);
  outcome = choose<Word>(got == to.opposite_zero, number(Outcome::opposite_zero), outcome);
  outcome = choose<Word>(got == to.zero, number(Outcome::zero), outcome);
  outcome = choose<Word>(got == to.largest, number(Outcome::largest), outcome);
  outcome = choose<Word>(out.is_nan(got), number(Outcome::nan), outcome);
  outcome = choose<Word>(is_up(got) != 0, number(Outcome::up), outcome);
  outcome = choose<Word>(is_down(got) != 0, number(Outcome::down), outcome);
  return static_cast<Cell>(place.cell | outcome);
}

template <class Word>
LASTBIT_INLINE bool holds_nans(const Binade<Word>& binade) {
  return binade.fixed_range >= static_cast<U32>(Range::quiet_nan);
}

// The input's sign and leading payload bits in the result's format, not quieted.
LASTBIT_INLINE U64 carried_nan(const Problem& problem, U64 x) {
  const Layout& in = problem.in;
  const Layout& out = problem.out;
  if (in.has_infinity == 0 || out.has_infinity == 0) return 0;
  const U64 payload = x << (64 - in.fraction_bits - in.padding) >> (64 - out.fraction_bits) << out.padding;
  return ((x & in.sign_bit) != 0 ? out.infinity[1] : out.infinity[0]) | payload;
}

// Bit i is set if `got` follows payload rule i. cast_behaviour.cpp has the words for each.
LASTBIT_INLINE U32 payload_rules(const Problem& problem, U64 x, U64 got) {
  const Layout& out = problem.out;
  const U64 sign = (x & problem.in.sign_bit) != 0 ? out.sign_bit : 0;
  const U64 all_ones = (out.mask & ~out.sign_bit) >> out.padding << out.padding;
  const U64 carried = carried_nan(problem, x);
  return U32{got == out.quiet_nan[0]} | U32{got == all_ones} << 1U | U32{got == out.quiet_nan[1]} << 2U |
         U32{got == (out.quiet_nan[0] | sign)} << 3U | U32{got == (all_ones | sign)} << 4U |
         U32{got == (carried | out.quiet_bit)} << 5U | U32{got == carried} << 6U;
}
LASTBIT_INLINE U32 payload_rules_of(Cell cell) { return cell >> 4U & 127U; }

template <class Word>
LASTBIT_INLINE Cell cast_cell(const Problem& problem, const Binade<Word>& binade, const Landmarks<Word>& to,
                              const Place<Word>& place, Word x, Word got) {
  const Word unused = got & problem.out.unused;
  const Cell cell = cell_at<Word>(problem.out, to, place, got ^ unused);
  const auto number = [](Outcome outcome) { return static_cast<U32>(outcome); };
  const U32 clean = cell & 15U;
  if (holds_nans(binade) && clean == number(Outcome::nan))
    return static_cast<Cell>(cell | payload_rules(problem, x, got) << 4U);
  const U32 kept = choose<U32>(clean == number(Outcome::infinity), number(Outcome::nan), clean);
  const U32 unclean =
      choose<U32>(kept <= number(Outcome::zero), number(Outcome::unclean) + kept, number(Outcome::other));
  return static_cast<Cell>(
      choose<U32>((unused != 0) & (clean != number(Outcome::nan)), (cell & ~15U) | unclean, cell));
}

template <class Word>
LASTBIT_INLINE Cell cast_cell(const Problem& problem, Word x, Word got) {
  const Binade<Word> binade = binade_of(problem, x);
  const Landmarks<Word> to(problem.out, binade.negative != 0);
  return cast_cell(problem, binade, to, place_of(problem, binade, to, x), x, got);
}

// Whether all of the inputs from `low` to `high` share one cell, given results that start at `got` and rise
// by `stride`. Within a binade and a step, every part of a place is monotone, so the two ends settle it.
template <class Word>
LASTBIT_INLINE bool cast_run_cell(const Problem& problem, Word low, Word high, Word got, Word stride,
                                  Cell& cell) {
  const Binade<Word> binade = binade_of(problem, low);
  // A floating-point tile whose inputs are normal cannot cross a binade.
  const bool may_cross = problem.in.is_integer != 0 || binade.implicit == 0;
  if (may_cross && binade_of(problem, high).key != binade.key) return false;
  const Landmarks<Word> to(problem.out, binade.negative != 0);
  const Place<Word> first = place_of(problem, binade, to, low);
  const Place<Word> last = place_of(problem, binade, to, high);
  if (first.cell != last.cell) return false;
  cell = cast_cell(problem, binade, to, first, low, got);
  if (stride == 0) {
    return first.steps == last.steps && (!holds_nans(binade) || outcome_of(cell) != Outcome::nan ||
                                         carried_nan(problem, low) == carried_nan(problem, high));
  }
  // Exact conversions within a binade are evenly spaced too.
  return binade.is_fixed == 0 && binade.drop == 0 && outcome_of(cell) == Outcome::down &&
         ((got + stride) & to.mask) == place_of<Word>(problem, binade, to, low + 1).down &&
         ((got + (stride * (high - low))) & to.mask) == last.down;
}

}  // namespace lastbit::kernels
