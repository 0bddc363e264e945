#include "probes/engine/host_digest.h"

#include <fmt/core.h>

#include <array>

#include "probes/kernels/digest.h"
#include "support/vectors.h"

namespace lastbit {
namespace {

using kernels::map_block;

template <unsigned half>
constexpr std::array<kernels::U32, map_block> word_weights = [] {
  std::array<kernels::U32, map_block> weights{};
  for (unsigned i = 0; i < map_block; ++i) weights[i] = kernels::word_weight((2 * i) + half);
  return weights;
}();

template <class T>
LASTBIT_VECTORISED std::uint64_t digest_of_blocks(std::uint64_t index, const T* got, std::uint64_t count) {
  std::uint64_t digest = 0;
  for (std::uint64_t start = 0; start < count; start += map_block) {
    std::uint64_t sum = 0;
    for (unsigned i = 0; i < map_block; ++i) {
      sum += std::uint64_t{word_weights<0>[i]} * static_cast<kernels::U32>(got[start + i]);
      if constexpr (sizeof(T) == 8) sum += word_weights<1>[i] * (got[start + i] >> 32U);
    }
    digest += kernels::block_weight(index + start) * sum;
  }
  return digest;
}

}  // namespace

std::uint64_t digest_of_results(std::uint64_t index, const void* results, unsigned bytes,
                                std::uint64_t count) {
  const std::uint64_t in_blocks = index % map_block == 0 ? count - (count % map_block) : 0;
  std::uint64_t digest = 0;
  if (bytes == 1) digest = digest_of_blocks(index, static_cast<const kernels::U8*>(results), in_blocks);
  if (bytes == 2) digest = digest_of_blocks(index, static_cast<const kernels::U16*>(results), in_blocks);
  if (bytes == 4) digest = digest_of_blocks(index, static_cast<const kernels::U32*>(results), in_blocks);
  if (bytes == 8) digest = digest_of_blocks(index, static_cast<const kernels::U64*>(results), in_blocks);
  for (std::uint64_t i = in_blocks; i < count; ++i)
    digest += kernels::digest_of_result(index + i, kernels::load(results, bytes, i));
  return digest;
}

std::string digest_text(std::uint64_t digest) { return fmt::format("{:016x}", digest); }

}  // namespace lastbit
