// The kernels that watch a subject. Its flags never reach them.
#pragma once

#include "sparse/kernels/dialect.h"
#include "sparse/kernels/index_parameters.h"

namespace lastbit::sparse {

template <class Bits>
LASTBIT_INLINE Word digest_of_lane(const Digest& p, int first, int last) {
  constexpr Bits sign = Bits{1} << ((8 * sizeof(Bits)) - 1);
  const auto rank = [](Bits bits) { return (bits & sign) != 0 ? ~bits : bits | sign; };
  auto* const low = static_cast<Bits*>(p.low);
  auto* const high = static_cast<Bits*>(p.high);
  Word digest = 0;
  for (int k = first; k < last; k += lanes) {
    const Bits bits = static_cast<const Bits*>(p.words)[k];
    digest += mixed(bits + mixed(p.salt + static_cast<Word>(k)));
    if (low == nullptr) continue;
    if (p.is_first != 0 || rank(bits) < rank(low[k])) low[k] = bits;
    if (p.is_first != 0 || rank(bits) > rank(high[k])) high[k] = bits;
  }
  return digest;
}

// A sum of hashes, which no order changes.
INDEX_KERNEL(digest, Digest) {
  b.each_sum_in((p.count + words_per_digest - 1) / words_per_digest,
                [&](int part, int lane) {
                  const int first = (part * words_per_digest) + lane;
                  const int last = least((part + 1) * words_per_digest, p.count);
                  return p.bytes == 4 ? digest_of_lane<unsigned>(p, first, last)
                                      : digest_of_lane<Word>(p, first, last);
                },
                [&](int /*part*/, Word sum) { Block::fetch_add(p.digest, sum); });
}

SPARSE_KERNEL(settle, Settling) {
  b.each_in(p.count, [&](int target) {
    const int first = p.starts[target];
    Shuffle order(p.starts[target + 1] - first, p.seed == 0 ? 0 : p.seed + static_cast<Word>(target));
    Real sum = p.targets[target];
    for (int k = 0; order.next(k);) sum += p.values[p.order[first + k]];
    p.targets[target] = sum;
  });
}

}  // namespace lastbit::sparse
