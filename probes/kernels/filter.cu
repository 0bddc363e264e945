// The filter on a GPU, built with fixed flags for the one function that LASTBIT_FUNCTION names.
// LASTBIT_FORMAT gives the first fields of its FilterProblem, so that they are constants.
#include "probes/kernels/digest.h"
#include "probes/kernels/filter.h"

#ifndef LASTBIT_FUNCTION
#define LASTBIT_FUNCTION of_sin
#define LASTBIT_FORMAT \
  32, 23, 127, false, true, { false, false }
#define LASTBIT_IS_RANGED false
#define LASTBIT_IS_EXPRESSION false
#endif

using namespace lastbit::kernels;

LASTBIT_KERNEL(make_operands, FilterParameters) {
  constexpr FilterProblem problem{LASTBIT_FORMAT};
  constexpr U32 group = problem.is_pair ? 8 : 4;
  LASTBIT_FOR_EACH(i, p.count / group) {
    const U32 index = p.start + (i * group);
    if constexpr (LASTBIT_IS_RANGED) {
      for (U32 k = 0; k < group; ++k) {
        const U32 own = p.problem.run_for(index + k);
        store(p.a, problem.width / 8, (i * group) + k, problem.first_of(own));
        if (problem.is_pair) store(p.b, 2, (i * group) + k, problem.second_of(own));
      }
    } else if constexpr (problem.is_pair) {
      const U32 first = problem.first_of(index) * 0x10001U;
      const U32 second = (problem.second_of(index) * 0x10001U) + 0x10000U;
      static_cast<uint4*>(p.a)[i] = make_uint4(first, first, first, first);
      static_cast<uint4*>(p.b)[i] =
          make_uint4(second, second + 0x20002U, second + 0x40004U, second + 0x60006U);
    } else {
      static_cast<uint4*>(p.a)[i] = make_uint4(index, index + 1, index + 2, index + 3);
    }
  }
}

// A block takes one tile.
extern "C" __global__ void __launch_bounds__(threads_per_block) filter(const FilterParameters p) {
  using Function = estimates::LASTBIT_FUNCTION;
  constexpr FilterProblem fixed{LASTBIT_FORMAT};
  const FilterProblem problem{LASTBIT_FORMAT, p.problem.bound, p.problem.window};
  __shared__ U32 counts[miss_count];
  __shared__ U32 least[miss_count];
  __shared__ U64 tile_worst;
  __shared__ U64 tile_furthest;
  __shared__ U64 tile_digest;
  __shared__ U64 tile_largest[2];
  __shared__ U64 tile_last_wrong;
  if (threadIdx.x < miss_count) {
    counts[threadIdx.x] = 0;
    least[threadIdx.x] = ~0U;
    tile_worst = tile_furthest = tile_digest = tile_largest[0] = tile_largest[1] = tile_last_wrong = 0;
  }
  __syncthreads();

  const U32 first = blockIdx.x * filter_tile;
  const Turns turns = p.turns[fixed.exponent_of(p.start + first)];
  static_assert(filter_tile / threads_per_block < 256);
  U64 own_counts = 0;  // A byte for each kind of miss.
  U64 worst = 0;
  U64 furthest = 0;
  U64 largest[2] = {};
  U32 last_wrong = 0;  // Its place in the chunk, plus one.
  // A thread keeps one place in each block of results, so the weight of that place is applied once.
  static_assert(threads_per_block % map_block == 0);
  U64 digest = 0;
  const auto result = [&](U32 i) { return load(p.results, fixed.width / 8, lesser(i, p.count - 1)); };
  U64 next = result(first + threadIdx.x);
#pragma unroll 1
  for (U32 i = first + threadIdx.x; i < first + filter_tile; i += threads_per_block) {
    const U64 got = next;
    next = result(i + threads_per_block);
    const U32 index = p.start + i;
    if (LASTBIT_IS_RANGED && !problem.takes(index)) continue;
    digest += block_weight(index) * static_cast<U32>(got);
    const double a = fixed.decoded(fixed.first_of(index));
    const double b = fixed.decoded(fixed.second_of(index));
    const Estimate estimate = LASTBIT_IS_EXPRESSION && fixed.passes_on_signal(index, got)
                                  ? estimates::undefined()
                                  : Function::at(a, b, turns);
    const Placed at = placed(fixed, estimate, got);
    Judged verdict{Miss::none, at.is_doubtful, 0};
    if (!at.is_right && !at.is_doubtful)
      verdict = judged(problem, a, b, estimate, at, got, [&](double x, double y) {
#if LASTBIT_IS_EXPRESSION
        return Function::of_any(x, y);
#else
        return Function::at(x, y, turns);
#endif
      });
    if (verdict.is_doubtful) {
      p.doubts[atomicAdd(&p.totals->doubts, 1)] = index;
      continue;
    }
    worst = greater(worst, (U64{error_key(at.ulps)} << 32U) | index);
    if (verdict.miss == Miss::none) continue;
    const U32 miss = static_cast<U32>(verdict.miss);
    if ((own_counts >> (8 * miss) & 255U) == 0) atomicMin(&least[miss], index);
    own_counts += U64{1} << (8 * miss);
    if (verdict.miss >= Miss::beyond) last_wrong = i + 1;
    if (is_by_size(problem.bound)) note_sizes(largest, at, estimate, index);
    furthest = greater(furthest, (U64{verdict.steps} << 32U) | index);
  }

  for (U32 miss = 1; miss < miss_count; ++miss) {
    if (const U32 count = own_counts >> (8 * miss) & 255U) atomicAdd(&counts[miss], count);
  }
  atomicAdd(&tile_digest, digest * weighed_in_block(threadIdx.x, 1));
  if (worst > tile_worst) atomicMax(&tile_worst, worst);
  if (furthest > tile_furthest) atomicMax(&tile_furthest, furthest);
  for (U32 k = 0; k < 2; ++k) {
    if (largest[k] > tile_largest[k]) atomicMax(&tile_largest[k], largest[k]);
  }
  if (last_wrong > tile_last_wrong) atomicMax(&tile_last_wrong, U64{last_wrong});
  __syncthreads();
  const U32 binade = fixed.binade_of(p.start + first);
  if (threadIdx.x == 0) {
    atomicMax(&p.totals->worst[binade], tile_worst);
    if (tile_last_wrong != 0) atomicMax(&p.totals->last_wrong[binade], p.start + tile_last_wrong);
    for (U32 k = 0; k < 2; ++k) {
      if (tile_largest[k] != 0) atomicMax(&p.totals->largest_errors[k], tile_largest[k]);
    }
    atomicAdd(&p.totals->digest, tile_digest);
    if (tile_furthest != 0) atomicMax(&p.totals->furthest, tile_furthest);
  } else if (threadIdx.x < miss_count && counts[threadIdx.x] != 0) {
    atomicAdd(&p.totals->count[threadIdx.x], U64{counts[threadIdx.x]});
    atomicMax(&p.totals->least_inverted[threadIdx.x], ~U64{least[threadIdx.x]});
    if (threadIdx.x >= static_cast<U32>(Miss::beyond))
      atomicMax(&p.totals->first_wrong[binade], ~U64{least[threadIdx.x]});
  }
}
