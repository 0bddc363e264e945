// Hashes regions of memory from inside the program's own stream, and posts each hash to the host.
#include "drift/recorder/hash_job.h"

namespace lastbit::drift::hashing {

// One thread's part of a region.
struct Share {
  Word sum = 0;
  unsigned notes = 0;
};

__device__ inline unsigned notes_on(const AddressSpace& space, Word word) {
  if (!space.pools.holds(word) && !space.rest.holds(word)) return 0;
  // Two small integers side by side can fall among the addresses.
  if (word % 4 != 0 || static_cast<unsigned>(word) < (1U << 20U)) return 0;
  for (const Span& span : space.shared) {
    if (span.holds(word)) return note::addresses | note::shared_addresses;
  }
  return note::addresses;
}

__device__ inline void add(Share& share, const Region& region, const AddressSpace& space, Word index,
                           Word word) {
  if (word - region.least_pointer < region.pointer_span) word = 0;
  share.notes |= notes_on(space, word);
  share.sum += mixed(word + ((index + 1) * 0x9e3779b97f4a7c15ULL));
}

__device__ inline void post(const Outbox& outbox, Word tag, Word value) {
  const Word position = atomicAdd(outbox.cursor, 1);
  outbox.ring[position % ring_entries] = {sealed(tag, value, position), value};
}

__device__ inline Word word_by_bytes(const Region& region, Word index) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(region.address);  // NOLINT(*-int-to-ptr)
  Word word = 0;
  for (Word i = 0; i < 8 && (8 * index) + i < region.size; ++i)
    word |= Word{bytes[(8 * index) + i]} << (8 * i);
  return word;
}

// The part of a region that one thread hashes. The result does not depend on the region's alignment.
__device__ inline Share share_of(const Region& region, const AddressSpace& space, Word thread, Word threads) {
  const auto* pairs = reinterpret_cast<const ulonglong2*>(region.address);  // NOLINT(*-int-to-ptr)
  const Word whole = region.address % 16 == 0 ? region.size / 16 : 0;
  Share share;
#pragma unroll 4
  for (Word i = thread; i < whole; i += threads) {
    const ulonglong2 pair = pairs[i];
    add(share, region, space, 2 * i, pair.x);
    add(share, region, space, (2 * i) + 1, pair.y);
  }
  for (Word i = (2 * whole) + thread; 8 * i < region.size; i += threads)
    add(share, region, space, i, word_by_bytes(region, i));
  return share;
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
  const Share share =
      share_of(region, job.space, (Word{blockIdx.x - first} * threads_per_block) + threadIdx.x,
               Word{blocks} * threads_per_block);
  Word sum = sum_over_block(share.sum);
  unsigned notes = 0;
  if (__syncthreads_or(static_cast<int>(share.notes)) != 0) {
    const bool is_shared = __syncthreads_or(static_cast<int>(share.notes & note::shared_addresses)) != 0;
    notes = note::addresses | (is_shared ? note::shared_addresses : 0);
  }
  if (threadIdx.x != 0) return;
  if (blocks > 1) {
    Accumulator& shared = job.accumulators[index];
    atomicAdd(&shared.sum, sum);
    if (notes != 0) atomicOr(&shared.notes, notes);
    __threadfence();
    if (atomicInc(&shared.blocks_done, blocks - 1) != blocks - 1) return;
    __threadfence();
    sum = atomicExch(&shared.sum, 0);
    notes = atomicExch(&shared.notes, 0);
  }
  if (region.size <= 8) sum = region.pointer_span == 0 ? word_by_bytes(region, 0) : 0;
  const Word tag = job.first_tag + (Word{index} << 32U);
  if (notes != 0) post(job.outbox, tag | tag_of(0, 0, Phase::note), notes);
  post(job.outbox, tag, sum);
}

extern "C" __global__ void lastbit_hash_few(const Job<few_regions> job) { hash(job); }
extern "C" __global__ void lastbit_hash_many(const Job<many_regions> job) { hash(job); }

}  // namespace lastbit::drift::hashing
