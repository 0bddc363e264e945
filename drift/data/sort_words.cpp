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
                                                       Look* __restrict looks) {
  const auto sign = static_cast<Word>(limits.sign);
  const auto largest = static_cast<Word>(limits.largest);
  const auto last_number = static_cast<Word>(limits.last_number);
  const auto least_normal = static_cast<Word>(limits.least_normal);
  const auto noise = static_cast<Word>(limits.noise);
  // Where -0 is the NaN, it keeps its sign bit, and so passes for the greatest magnitude. Elsewhere this is
  // +0.
  const Word odd_nan = limits.minus_zero_is_nan ? sign : 0;
  const auto code = [](Look look) { return static_cast<Word>(look); };
  Word most = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Word x = word_at<Word>(a, i);
    const Word y = word_at<Word>(b, i);
    const Word size_x = choose<Word>(x == odd_nan, x, x & ~sign);
    const Word size_y = choose<Word>(y == odd_nan, y, y & ~sign);
    const Word low = choose(size_x < size_y, size_x, size_y);
    const Word high = low ^ size_x ^ size_y;
    const Word steps = choose<Word>(((x ^ y) & sign) != 0, high + low, high - low);
    Word look = choose(steps > noise, code(Look::gross), code(Look::few_steps));
    look = choose(steps == 1, code(Look::one_step), look);
    look = choose(choose(low == 0, high, least_normal) < least_normal, code(Look::flushed), look);
    look = choose(high == 0, code(Look::zero_sign), look);
    look = choose(high > largest, code(Look::lost), look);
    look = choose(low > last_number, code(Look::nan_payload), look);
    looks[i] = static_cast<Look>(choose(x == y, code(Look::same), look));
    most = std::max(most, choose(high > largest, Word{0}, steps));
  }
  return most;
}

template <class Word>
void sort_exactly(const char* __restrict a, const char* __restrict b, std::size_t count,
                  Look* __restrict looks) {
  for (std::size_t i = 0; i < count; ++i)
    looks[i] = word_at<Word>(a, i) == word_at<Word>(b, i) ? Look::same : Look::other;
}

LASTBIT_VECTORISED std::uint64_t sort_any(const Limits limits, int bytes, const char* a, const char* b,
                                          std::size_t count, Look* looks) {
  switch (bytes) {
    case 1: return sort_words<std::uint8_t>(limits, a, b, count, looks);
    case 2: return sort_words<std::uint16_t>(limits, a, b, count, looks);
    case 4: return sort_words<std::uint32_t>(limits, a, b, count, looks);
    default: return sort_words<std::uint64_t>(limits, a, b, count, looks);
  }
}

}  // namespace

std::uint64_t sort_floats(const Format& format, const char* a, const char* b, std::size_t count,
                          Look* looks) {
  const std::uint64_t most = largest(format).bits;
  return sort_any({format.sign_bit(), most, most + (format.has_infinity() ? 1 : 0),
                   format.has_zero() ? std::uint64_t{1} << format.fraction_bits : 0, noise_limit(format),
                   format.specials == Specials::minus_zero_nan},
                  format.bytes(), a, b, count, looks);
}

void sort_integers(unsigned bytes, const char* a, const char* b, std::size_t count, Look* looks) {
  switch (bytes) {
    case 1: return sort_exactly<std::uint8_t>(a, b, count, looks);
    case 2: return sort_exactly<std::uint16_t>(a, b, count, looks);
    case 4: return sort_exactly<std::uint32_t>(a, b, count, looks);
    default: return sort_exactly<std::uint64_t>(a, b, count, looks);
  }
}

std::size_t count_looks(const Look* looks, std::size_t count, Look wanted) {
  std::uint16_t total = 0;
  for (std::size_t i = 0; i < count; ++i) total += looks[i] == wanted ? 1 : 0;
  return total;
}

}  // namespace lastbit::drift
