// A seeded order of the numbers below a count, which needs no memory.
#pragma once

#include "sparse/kernels/control.h"
#include "targets/shims/prelude.h"

namespace lastbit::sparse {

// The finaliser of SplitMix64.
LASTBIT_INLINE Word mixed(Word x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31U);
}

class Shuffle {
 public:
  // A seed of 0 gives the rising order.
  LASTBIT_INLINE Shuffle(int count, Word seed) : count_(static_cast<unsigned>(count)), end_(count_) {
    if (seed == 0 || count < 2) return;
    unsigned bits = 1;
    while ((1U << bits) < count_) ++bits;
    end_ = 1U << bits;
    shift_ = (bits + 1) / 2;
    key_ = mixed(seed);
  }

  // Each step is a bijection on the numbers below a power of two; those past the count are skipped.
  LASTBIT_INLINE bool next(int& item) {
    while (step_ < end_) {
      unsigned x = step_++;
      if (shift_ != 0) {
        x = ((x * (static_cast<unsigned>(key_) | 1U)) + static_cast<unsigned>(key_ >> 16U)) & (end_ - 1);
        x = ((x ^ (x >> shift_)) * (static_cast<unsigned>(key_ >> 32U) | 1U)) & (end_ - 1);
      }
      item = static_cast<int>(x);
      if (x < count_) return true;
    }
    return false;
  }

 private:
  unsigned count_;
  unsigned end_;
  unsigned step_ = 0;
  unsigned shift_ = 0;
  Word key_ = 0;
};

}  // namespace lastbit::sparse
