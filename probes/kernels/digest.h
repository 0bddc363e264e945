// The digest of a sweep: a sum, modulo 2^64, of terms that each depend on results and on their places. Parts
// of an input set add up to the whole, in any order and on any device. Baselines hold these sums, so a change
// to a term, or to the tile of an input set, makes every baseline report a change.
#pragma once

#include "probes/kernels/parameters.h"

namespace lastbit::kernels {

// The weight of a result is that of its block times that of its place in the block, so the host can sum a
// block in 32-bit lanes. Both are odd, so a change to one result always changes the sum.
LASTBIT_INLINE U64 block_weight(U64 index) { return random_bits(0, index / map_block) | 1U; }

// `word` counts 32-bit words from the block's start, as if every result had two.
LASTBIT_INLINE constexpr U32 word_weight(U32 word) {
  U32 z = (word + 1) * 0x9e3779b1U;
  z = (z ^ z >> 15U) * 0x85ebca6bU;
  return (z ^ z >> 13U) | 1U;
}

LASTBIT_INLINE U64 weighed_in_block(U64 index, U64 got) {
  const U32 word = 2 * static_cast<U32>(index % map_block);
  return (U64{word_weight(word)} * static_cast<U32>(got)) + (U64{word_weight(word + 1)} * (got >> 32U));
}

LASTBIT_INLINE U64 digest_of_result(U64 index, U64 got) {
  return block_weight(index) * weighed_in_block(index, got);
}

// A regular tile has this one term in place of its results', since its summary fixes them all.
LASTBIT_INLINE U64 digest_of_tile(U64 index, const TileSummary& summary) {
  return random_bits(random_bits(random_bits(index, summary.first), summary.second), summary.stride);
}

}  // namespace lastbit::kernels
