// Counts the results that a subject marked as different. A block takes one tile, which lies in one group.
#include "probes/kernels/differences.h"

using namespace lastbit::kernels;

extern "C" __global__ void __launch_bounds__(threads_per_block)
    count_differences(const DifferenceParameters p) {
  const U32 thread = LASTBIT_THREAD;
  const U32 marks = p.marks[thread];
  if (__syncthreads_or(marks != 0 ? 1 : 0) == 0) return;
  __shared__ U32 counts[miss_count];
  __shared__ U32 least[miss_count];
  __shared__ U64 tile_worst;
  __shared__ U64 tile_last_wrong;
  __shared__ U64 tile_digest;
  if (threadIdx.x < miss_count) {
    counts[threadIdx.x] = 0;
    least[threadIdx.x] = ~0U;
    tile_worst = tile_last_wrong = tile_digest = 0;
  }
  __syncthreads();

  const auto operands_at = [&](U32 i) {
    const U32 both = p.start + i;
    // NVIDIA's compilers leave the members that a branch of ?: omits undefined, so each is spelled out.
    return p.problem.operands == 2 ? Operands{both >> 16U, both & 0xffffU, 0} : Operands{both, 0, 0};
  };
  U32 run_miss = 0;  // Neighbours mostly miss alike, so each run of one kind is counted at once.
  U32 run_length = 0;
  U64 worst = 0;
  U64 last_wrong = 0;
  U64 digest = 0;
  for (U32 k = 0; k < groups_per_thread; ++k) {
    const U32 first = group_of(thread, k) * group_length;
    for (U32 i = first; (marks >> k & 1U) != 0 && i < first + group_length; ++i) {
      const U64 got = load(p.results, p.problem.out.bytes, i);
      const U64 other = load(p.others, p.problem.out.bytes, i);
      if (got == other) continue;
      const Difference difference = difference_of(p.problem, operands_at(i), got, other);
      const U32 index = p.first_index + i;
      const U32 miss = static_cast<U32>(difference.miss);
      if (miss != run_miss) {
        if (run_length != 0) atomicAdd(&counts[run_miss], run_length);
        atomicMin(&least[miss], index);
        run_miss = miss;
        run_length = 0;
      }
      ++run_length;
      digest += digest_of_difference(index, got, other);
      if (difference.steps != 0) worst = greater(worst, worst_key(difference, index));
      if (difference.miss >= Miss::beyond) last_wrong = U64{index} + 1;
    }
  }

  if (run_length != 0) atomicAdd(&counts[run_miss], run_length);
  if (digest != 0) atomicAdd(&tile_digest, digest);
  if (worst > tile_worst) atomicMax(&tile_worst, worst);
  if (last_wrong > tile_last_wrong) atomicMax(&tile_last_wrong, last_wrong);
  __syncthreads();
  const U64 group = operands_at(blockIdx.x * enumerated_tile).a >> p.problem.group_shift;
  if (threadIdx.x == 0) {
    atomicMax(&p.totals->worst[group], tile_worst);
    atomicMax(&p.totals->last_wrong[group], tile_last_wrong);
    atomicAdd(&p.totals->digest, tile_digest);
  } else if (threadIdx.x < miss_count && counts[threadIdx.x] != 0) {
    atomicAdd(&p.totals->count[threadIdx.x], U64{counts[threadIdx.x]});
    atomicMax(&p.totals->least_inverted[threadIdx.x], ~U64{least[threadIdx.x]});
    if (threadIdx.x >= static_cast<U32>(Miss::beyond))
      atomicMax(&p.totals->first_wrong[group], ~U64{least[threadIdx.x]});
  }
}
