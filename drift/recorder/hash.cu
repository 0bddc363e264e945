// Hashes regions of memory from inside the program's own stream, and posts each hash to the host.
#include "drift/recorder/hash_job.h"

namespace lastbit::drift::hashing {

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

__device__ inline volatile Word& countdown_of(const Region& region) {
  return reinterpret_cast<CopyHead*>(region.copy)->countdown;  // NOLINT(*-int-to-ptr)
}

__device__ inline void copy_to_host(const Region& region, Word thread, Word threads) {
  const Word skipped = region.address % 16;
  const auto* from = reinterpret_cast<const ulonglong2*>(region.address - skipped);  // NOLINT(*-int-to-ptr)
  auto* to = reinterpret_cast<ulonglong2*>(region.copy + sizeof(CopyHead));          // NOLINT(*-int-to-ptr)
  for (Word i = thread; 16 * i < skipped + region.size; i += threads) to[i] = from[i];
  __threadfence_system();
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
  Region region = job.regions[index];
  if (region.guard != 0 && job.freed[region.guard] != 0) region.size = 0;
  const unsigned first = index == 0 ? 0 : job.regions[index - 1].end_block;
  const unsigned blocks = region.end_block - first;
  const Word thread = (Word{blockIdx.x - first} * threads_per_block) + threadIdx.x;
  const Word threads = Word{blocks} * threads_per_block;
  if (region.copy != 0 && __syncthreads_or(threadIdx.x == 0 && countdown_of(region) == 1 ? 1 : 0) != 0)
    copy_to_host(region, thread, threads);
  const Share share = share_of(region, job.space, thread, threads);
  Word sum = sum_over_block(share.sum);
  unsigned notes = 0;
  if (!region.is_scanned && __syncthreads_or(static_cast<int>(share.notes)) != 0) {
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
  if (region.copy != 0 && countdown_of(region) != 0) {
    __threadfence_system();
    countdown_of(region) = countdown_of(region) - 1;
  }
  if (region.size <= 8) sum = region.pointer_span == 0 ? word_by_bytes(region, 0) : 0;
  const Word tag = job.first_tag + (Word{index} << 32U);
  if (notes != 0) post(job.outbox, tag | tag_of(0, 0, Phase::note), notes);
  post(job.outbox, tag, sum);
}

extern "C" __global__ void lastbit_hash_few(const Job<few_regions> job) { hash(job); }
extern "C" __global__ void lastbit_hash_many(const Job<many_regions> job) { hash(job); }

}  // namespace lastbit::drift::hashing
