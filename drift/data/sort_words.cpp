// Written for the vectoriser: no branches, and lanes of one width.
#include <algorithm>
#include <cstring>

#include "drift/data/differences.h"
#include "subjects/kernels/words.h"
#include "support/vectors.h"

namespace lastbit::drift {
namespace {

using kernels::choose;

struct Limits {
  std::uint64_t sign;
  std::uint64_t largest;      // Finite magnitude.
  std::uint64_t last_number;  // Greater magnitudes are NaNs.
  std::uint64_t least_normal;
  std::uint64_t noise;
  bool minus_zero_is_nan;
};

template <class Word>
[[gnu::always_inline]] inline Word word_at(const char* words, std::size_t i) {
  Word word = 0;
  std::memcpy(&word, words + (i * sizeof word), sizeof word);
  return word;
}

template <class Word>
[[gnu::always_inline]] inline std::uint64_t sort_words(const Limits& limits, const char* __restrict a,
                                                       const char* __restrict b, std::size_t count,
                                                       DifferenceKind* __restrict kinds) {
  const auto sign = static_cast<Word>(limits.sign);
  const auto largest = static_cast<Word>(limits.largest);
  const auto last_number = static_cast<Word>(limits.last_number);
  const auto least_normal = static_cast<Word>(limits.least_normal);
  const auto noise = static_cast<Word>(limits.noise);
  // Where -0 is the NaN, it keeps its sign bit, and so passes for the greatest magnitude. Elsewhere this is
  // +0.
  const Word odd_nan = limits.minus_zero_is_nan ? sign : 0;
  const auto code = [](DifferenceKind kind) { return static_cast<Word>(kind); };
  Word most = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Word x = word_at<Word>(a, i);
    const Word y = word_at<Word>(b, i);
    const Word size_x = choose<Word>(x == odd_nan, x, x & ~sign);
    const Word size_y = choose<Word>(y == odd_nan, y, y & ~sign);
    const Word low = choose(size_x < size_y, size_x, size_y);
    const Word high = low ^ size_x ^ size_y;
    const Word steps = choose<Word>(((x ^ y) & sign) != 0, high + low, high - low);
    Word kind = choose(steps > noise, code(DifferenceKind::gross), code(DifferenceKind::few_steps));
    kind = choose(steps == 1, code(DifferenceKind::one_step), kind);
    kind = choose(choose(low == 0, high, least_normal) < least_normal, code(DifferenceKind::flushed), kind);
    kind = choose(high == 0, code(DifferenceKind::zero_sign), kind);
    kind = choose(high > largest, code(DifferenceKind::lost), kind);
    kind = choose(low > last_number, code(DifferenceKind::nan_payload), kind);
    kinds[i] = static_cast<DifferenceKind>(choose(x == y, code(DifferenceKind::same), kind));
    most = std::max(most, choose(high > largest, Word{0}, steps));
  }
  return most;
}

template <class Word>
void sort_exactly(const char* __restrict a, const char* __restrict b, std::size_t count,
                  DifferenceKind* __restrict kinds) {
  for (std::size_t i = 0; i < count; ++i)
    kinds[i] = word_at<Word>(a, i) == word_at<Word>(b, i) ? DifferenceKind::same : DifferenceKind::other;
}

LASTBIT_VECTORISED std::uint64_t sort_any(const Limits limits, int bytes, const char* a, const char* b,
                                          std::size_t count, DifferenceKind* kinds) {
  switch (bytes) {
    case 1: return sort_words<std::uint8_t>(limits, a, b, count, kinds);
    case 2: return sort_words<std::uint16_t>(limits, a, b, count, kinds);
    case 4: return sort_words<std::uint32_t>(limits, a, b, count, kinds);
    default: return sort_words<std::uint64_t>(limits, a, b, count, kinds);
  }
}

}  // namespace

std::uint64_t sort_floats(const Format& format, const char* a, const char* b, std::size_t count,
                          DifferenceKind* kinds) {
  const std::uint64_t most = largest(format).bits;
  return sort_any({format.sign_bit(), most, most + (format.has_infinity() ? 1 : 0),
                   format.has_zero() ? std::uint64_t{1} << format.fraction_bits : 0, noise_limit(format),
                   format.specials == Specials::minus_zero_nan},
                  format.bytes(), a, b, count, kinds);
}

void sort_integers(unsigned bytes, const char* a, const char* b, std::size_t count, DifferenceKind* kinds) {
  switch (bytes) {
    case 1: return sort_exactly<std::uint8_t>(a, b, count, kinds);
    case 2: return sort_exactly<std::uint16_t>(a, b, count, kinds);
    case 4: return sort_exactly<std::uint32_t>(a, b, count, kinds);
    default: return sort_exactly<std::uint64_t>(a, b, count, kinds);
  }
}

std::size_t count_of_kind(const DifferenceKind* kinds, std::size_t count, DifferenceKind wanted) {
  std::uint16_t total = 0;
  for (std::size_t i = 0; i < count; ++i) total += kinds[i] == wanted ? 1 : 0;
  return total;
}

}  // namespace lastbit::drift
