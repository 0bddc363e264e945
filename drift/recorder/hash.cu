// Hashes regions of memory from inside the program's own stream, and posts each hash to the host.
#include "drift/recorder/hash_job.h"

namespace lastbit::drift::hashing {

__device__ inline Word term(const Region& region, Word index, Word word) {
  if (word - region.least_pointer < region.pointer_span) word = 0;
  return mixed(word + ((index + 1) * 0x9e3779b97f4a7c15ULL));
}

__device__ inline Word word_by_bytes(const Region& region, Word index) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(region.address);  // NOLINT(*-int-to-ptr)
  Word word = 0;
  for (Word i = 0; i < 8 && (8 * index) + i < region.size; ++i)
    word |= Word{bytes[(8 * index) + i]} << (8 * i);
  return word;
}

// The same whatever the alignment.
__device__ inline Word share_of(const Region& region, Word thread, Word threads) {
  const auto* pairs = reinterpret_cast<const ulonglong2*>(region.address);  // NOLINT(*-int-to-ptr)
  const Word whole = region.address % 16 == 0 ? region.size / 16 : 0;
  Word sum = 0;
#pragma unroll 4
  for (Word i = thread; i < whole; i += threads) {
    const ulonglong2 pair = pairs[i];
    sum += term(region, 2 * i, pair.x) + term(region, (2 * i) + 1, pair.y);
  }
  for (Word i = (2 * whole) + thread; 8 * i < region.size; i += threads)
    sum += term(region, i, word_by_bytes(region, i));
  return sum;
}

__device__ inline Word sum_over_block(Word own) {
  __shared__ Word warps[threads_per_block / 32];  // NOLINT(modernize-avoid-c-arrays)
  for (int distance = 16; distance > 0; distance /= 2) own += __shfl_down_sync(~0U, own, distance);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = own;
  __syncthreads();
  Word sum = 0;
  for (const Word part : warps) sum += part;
  return sum;
}

template <unsigned Capacity>
__device__ void hash(const Job<Capacity>& job) {
  unsigned index = 0;
  while (blockIdx.x >= job.regions[index].end_block) ++index;
  const Region region = job.regions[index];
  const unsigned first = index == 0 ? 0 : job.regions[index - 1].end_block;
  const unsigned blocks = region.end_block - first;
  Word sum = sum_over_block(share_of(region, (Word{blockIdx.x - first} * threads_per_block) + threadIdx.x,
                                     Word{blocks} * threads_per_block));
  if (threadIdx.x != 0) return;
  if (blocks > 1) {
    Accumulator& shared = job.accumulators[index];
    atomicAdd(&shared.sum, sum);
    __threadfence();
    if (atomicInc(&shared.blocks_done, blocks - 1) != blocks - 1) return;
    __threadfence();
    sum = atomicExch(&shared.sum, 0);
  }
  if (region.size <= 8) sum = region.pointer_span == 0 ? word_by_bytes(region, 0) : 0;
  const Word position = atomicAdd(job.cursor, 1);
  job.ring[position % ring_entries] = {sealed(job.first_tag + (Word{index} << 32U), sum, position), sum};
}

extern "C" __global__ void lastbit_hash_few(const Job<few_regions> job) { hash(job); }
extern "C" __global__ void lastbit_hash_many(const Job<many_regions> job) { hash(job); }

}  // namespace lastbit::drift::hashing
