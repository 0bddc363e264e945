// What the hash kernel learns of a buffer's numbers. NVRTC reads this too, so it includes no library.
#pragma once

#include "drift/recorder/hash_job.h"

namespace lastbit::drift::hashing {

struct Layout {
  unsigned bits;
  unsigned fraction_bits;

  [[nodiscard]] LASTBIT_BOTH constexpr Word sign() const { return Word{1} << (bits - 1); }
  [[nodiscard]] LASTBIT_BOTH constexpr Word infinity() const { return sign() - (Word{1} << fraction_bits); }
  [[nodiscard]] LASTBIT_BOTH constexpr int exponent_bits() const {
    return static_cast<int>(bits - 1 - fraction_bits);
  }
  // Element `index` of some words.
  [[nodiscard]] LASTBIT_BOTH constexpr Word at(const Word* words, unsigned index) const {
    return (words[index * bits / 64] >> (index * bits % 64)) & (sign() | (sign() - 1));
  }
};

LASTBIT_BOTH constexpr Layout layout_of(Element element) {
  switch (element) {
    case Element::e4m3fn: return {8, 3};
    case Element::e5m2: return {8, 2};
    case Element::f16: return {16, 10};
    case Element::bf16: return {16, 7};
    case Element::f32: return {32, 23};
    default: return {64, 52};
  }
}

template <class To, class From>
LASTBIT_BOTH To same_bits(From from) {
#ifdef __CUDACC__
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
#else
  return __builtin_bit_cast(To, from);
#endif
}

// Of any element but f64.
LASTBIT_BOTH inline float float_of(Element element, unsigned bits) {
  if (element == Element::f32) return same_bits<float>(bits);
  if (element == Element::bf16) return same_bits<float>(bits << 16U);
#ifdef __CUDA_ARCH__
  if (element == Element::f16) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<unsigned short>(bits)));
    return value;
  }
#endif
  const Layout own = layout_of(element);
  const auto magnitude = static_cast<unsigned>(bits & (own.sign() - 1));
  const unsigned sign = (bits ^ magnitude) << (32 - own.bits);
  const unsigned moved = sign | (magnitude << (23 - own.fraction_bits));
  if (element == Element::e4m3fn ? magnitude == 0x7f : magnitude >= own.infinity())
    return same_bits<float>(moved | 0x7f800000U);
  return same_bits<float>(moved) * (element == Element::e4m3fn ? 0x1p120F : 0x1p112F);
}

LASTBIT_BOTH inline double value_of(Element element, Word bits) {
  return element == Element::f64 ? same_bits<double>(bits) : float_of(element, static_cast<unsigned>(bits));
}

// How much more the two words look like neighbouring numbers of this format than like random bits. Numbers
// that lie side by side have similar exponents.
LASTBIT_BOTH inline int likeness_to(Element element, const Word* two_words) {
  const Layout own = layout_of(element);
  const int bias = (1 << (own.exponent_bits() - 1)) - 1;
  const int least = own.bits > 16 ? -1 : -8;
  int score = 0;
  int previous = 0;
  for (unsigned i = 0; i < 128 / own.bits; ++i) {
    const Word bits = own.at(two_words, i);
    const Word magnitude = bits & (own.sign() - 1);
    const int exponent = magnitude < own.infinity() ? static_cast<int>(magnitude >> own.fraction_bits) : 0;
    if (exponent != 0) {
      score += exponent > bias - 50 && exponent < bias + 40 ? 2 : -2;
      const int step = exponent > previous ? exponent - previous : previous - exponent;
      const int gain = own.exponent_bits() - 3 - step;
      if (previous != 0) score += gain < least ? least : gain;
    } else if (magnitude != 0) {
      const bool is_usual = magnitude == own.infinity() || bits == own.sign() - 1 ||
                            magnitude == own.infinity() + (Word{1} << (own.fraction_bits - 1));
      score += is_usual ? 4 : (element == Element::f16 && magnitude < own.infinity() && i % 2 == 1 ? 0 : -6);
    }
    previous = exponent;
  }
  return score;
}

// The formats that are tried for a buffer of unknown type, in the order of Element.
constexpr unsigned guesses = 4;
LASTBIT_BOTH constexpr Element guess(unsigned number) {
  return static_cast<Element>(static_cast<unsigned>(Element::f64) + number);
}

// Which pair of words is looked at. A window of a pool may hold other buffers after its first.
LASTBIT_BOTH inline Word sampled_pair(unsigned sample, Word size) {
  constexpr unsigned at_start = 3 * threads_per_block / 4;
  return sample < at_start || size <= Word{16} * threads_per_block
             ? sample
             : at_start + (((size / 16) - at_start) * (sample - at_start) / (threads_per_block - at_start));
}

LASTBIT_BOTH inline Element likeliest(const int* scores) {
  Element best = Element::other;
  int most = 0;
  for (unsigned i = 0; i < guesses; ++i) {
    // One number alone is seldom a pair of narrow ones.
    const int score = scores[i] + (scores[i] > 0 && i < 2 ? 8 : 0);
    if (score <= most) continue;
    most = score;
    best = guess(i);
  }
  return best;
}

LASTBIT_BOTH inline unsigned scrambled(unsigned x) {
  x = (x + 1) * 0x9e3779b1U;
  x = (x ^ (x >> 15U)) * 0x85ebca6bU;
  return x ^ (x >> 16U);
}

// The sketch is a CountSketch: each group of eight elements goes, with fixed random signs, into one of its
// sums. It is linear, so the distance between two sketches estimates that between the buffers, in any
// formats. The group that a thread takes at step `i` belongs to the sum `i % sketch_size`.
template <class Count>
LASTBIT_BOTH Count group_at(Count i) {
  return i ^ (scrambled(~static_cast<unsigned>(i / sketch_size)) >> 28U);
}

// One thread's part of the words of a Tally.
struct Numbers {
  double sketch = 0;
  double squares = 0;
  unsigned nans = 0;
  unsigned positive_infinities = 0;
  unsigned negative_infinities = 0;
  Word first_nan = 0;  // The complement of its index, so that the greatest is the first.
  Word first_infinity = 0;
  Word any_bits = 0;
};

// Bit 31 of it says whether that element of a group is negated. Two of 16 bits share one shift.
LASTBIT_BOTH inline unsigned sign_of(unsigned signs, unsigned element) {
  return signs << ((element / 2) + (element % 2 == 0 ? 16 : 0));
}

LASTBIT_BOTH inline void add_one_by_one(Numbers& numbers, Element element, Word group, const Word* words) {
  const unsigned signs = scrambled(static_cast<unsigned>(group));
  for (unsigned i = 0; i < 8; ++i) {
    const double value = value_of(element, layout_of(element).at(words, i));
    const Word first = ~((8 * group) + i);
    if (value - value == 0) {  // NOLINT(misc-redundant-expression): true of finite numbers alone.
      numbers.sketch += sign_of(signs, i) >> 31U != 0 ? -value : value;
      numbers.squares += value * value;
    } else if (value > 0 || value < 0) {
      numbers.positive_infinities += value > 0 ? 1 : 0;
      numbers.negative_infinities += value < 0 ? 1 : 0;
      if (first > numbers.first_infinity) numbers.first_infinity = first;
    } else {
      ++numbers.nans;
      if (first > numbers.first_nan) numbers.first_nan = first;
    }
  }
}

// False, with nothing added, if the group has numbers that are not finite, or whose squares do not fit an
// f32.
LASTBIT_BOTH inline bool add_at_once(Numbers& numbers, Element element, unsigned group, const Word* words) {
  const Layout own = layout_of(element);
  const unsigned signs = scrambled(group);
  float narrow_sum = 0;
  double wide_sum = 0;
  float squares = 0;
  for (unsigned i = 0; i < 8; ++i) {
    float term = 0;
    if (own.bits == 16) {
      const unsigned pair =
          static_cast<unsigned>(Layout{32, 0}.at(words, i / 2)) ^ (sign_of(signs, i | 1U) & 0x80008000U);
      term = float_of(element, i % 2 == 0 ? pair & 0xffffU : pair >> 16U);
    } else {
      term =
          same_bits<float>(same_bits<unsigned>(float_of(element, static_cast<unsigned>(own.at(words, i)))) ^
                           (sign_of(signs, i) & 0x80000000U));
    }
    element == Element::f32 ? void(wide_sum += term) : void(narrow_sum += term);
    squares += term * term;
  }
  const bool is_usual = squares > 1e-30F && squares < 1e37F;
  if (is_usual) {
    numbers.sketch += element == Element::f32 ? wide_sum : narrow_sum;
    numbers.squares += squares;
  }
  return is_usual;
}

LASTBIT_BOTH inline void add_group(Numbers& numbers, Element element, Word group, const Word* words) {
  Word any_bits = 0;
  for (unsigned i = 0; i < layout_of(element).bits / 8; ++i) any_bits |= words[i];
  numbers.any_bits |= any_bits;
  if ((element == Element::f64 || !add_at_once(numbers, element, static_cast<unsigned>(group), words)) &&
      any_bits != 0)
    add_one_by_one(numbers, element, group, words);
}

}  // namespace lastbit::drift::hashing
