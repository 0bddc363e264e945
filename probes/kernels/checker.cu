// The device's half of a sweep: makes inputs and counts results by cell. It is compiled apart from every
// subject, without the user's flags.
#include "probes/kernels/cells.h"
#include "probes/kernels/digest.h"

namespace lastbit::kernels {
namespace {

constexpr U32 no_cell = cell_count;

// The lanes of the warp that hold the same value, whether it has 32 or 64. The whole warp calls this.
__device__ U64 lanes_alike(U32 own) {
#if defined(__HIP__)
  U64 alike = 0;
  for (U64 left = __ballot(1); left != 0;) {
    const bool matches = own == __shfl(own, __builtin_ctzll(left));
    const U64 those = __ballot(matches);
    if (matches) alike = those;
    left &= ~those;
  }
  return alike;
#else
  return __match_any_sync(0xffffffffU, own);
#endif
}

// A block's counts. A few cells take nearly all the results, and would make global atomics queue up.
struct BlockTally {
  static constexpr U32 slots = 1024;
  U32 cell[slots];
  U32 inputs[slots];
  U64 least_inverted[slots];
  U32 weight;  // How many inputs each call to add stands for.

  __device__ void clear(U32 inputs_a_call) {
    if (threadIdx.x == 0) weight = inputs_a_call;
    for (U32 slot = threadIdx.x; slot < slots; slot += blockDim.x) {
      cell[slot] = no_cell;
      inputs[slot] = 0;
      least_inverted[slot] = 0;
    }
    __syncthreads();
  }

  // The whole warp calls this together, with indices that rise with the lane.
  __device__ void add(CellCounts& total, U32 own, U64 index) {
    const U64 alike = lanes_alike(own);
    const U64 earlier_lanes = (U64{1} << (threadIdx.x % warpSize)) - 1;
    if (own == no_cell || (alike & earlier_lanes) != 0) return;
    const auto number = static_cast<U32>(__popcll(alike));
    const U32 slot = (own * 0x9e3779b1U) >> 22U;
    U32 owner = cell[slot];
    if (owner == no_cell) owner = atomicCAS(&cell[slot], no_cell, own);
    if (owner == no_cell || owner == own) {
      atomicAdd(&inputs[slot], number);
      if (least_inverted[slot] < ~index) atomicMax(&least_inverted[slot], ~index);
    } else {
      atomicAdd(&total.count[own], U64{number} * weight);
      atomicMax(&total.least_inverted[own], ~index);
    }
  }

  __device__ void flush(CellCounts& total) const {
    __syncthreads();
    for (U32 slot = threadIdx.x; slot < slots; slot += blockDim.x) {
      if (cell[slot] == no_cell) continue;
      atomicAdd(&total.count[cell[slot]], U64{inputs[slot]} * weight);
      atomicMax(&total.least_inverted[cell[slot]], least_inverted[slot]);
    }
  }
};

__device__ U32 listed_tile(const CheckParameters& p, U32 item) {
  return p.tiles == nullptr ? 0 : p.tiles[item >> leading_bit(p.length)];
}

__device__ U64 index_of(const CheckParameters& p, U32 item) {
  if (p.tiles == nullptr) return p.start + (U64{item} * p.spacing);
  return p.start + (U64{listed_tile(p, item) & ~is_digested} * p.length) + (item & (p.length - 1));
}

// The whole block calls this once, so that the total gets one atomic from each.
__device__ void add_to_digest(CellCounts& total, U64 own) {
  __shared__ U64 sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  if (own != 0) atomicAdd(&sum, own);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(&total.digest, sum);
}

__device__ Operands stored_operands(const CheckParameters& p, U32 item) {
  return {load(p.a, p.problem.in.bytes, item),
          p.problem.operands == 2 ? load(p.b, p.problem.in.bytes, item) : 0};
}

// Calls body(item) in every thread of a block the same number of times. An item may be past the end.
template <class Body>
__device__ void for_each_item(U32 count, Body body) {
  for (U32 base = blockIdx.x * blockDim.x; base < count; base += gridDim.x * blockDim.x)
    body(base + threadIdx.x);
}

template <class Word>
__device__ void check_results(const CheckParameters& p) {
  __shared__ BlockTally tally;
  tally.clear(1);
  U64 digest = 0;
  for_each_item(p.count, [&](U32 item) {
    U32 cell = no_cell;
    U64 index = 0;
    if (item < p.count) {
      const auto got = static_cast<Word>(load(p.results, p.problem.out.bytes, item));
      cell = cell_of<Word>(p.problem, stored_operands(p, item), got);
      index = index_of(p, item);
      if ((listed_tile(p, item) & is_digested) == 0) digest += digest_of_result(index, got);
    }
    tally.add(*p.tally, cell, index);
  });
  tally.flush(*p.tally);
  add_to_digest(*p.tally, digest);
}

// Counts each tile that its summary settles, and lists the others.
template <class Word>
__device__ void check_tiles(const CheckParameters& p) {
  __shared__ BlockTally firsts;
  __shared__ BlockTally rests;
  firsts.clear(1);
  rests.clear(p.length - 1);
  U64 digest = 0;
  for_each_item(p.count, [&](U32 tile) {
    const U64 index = p.start + (U64{tile} * p.length);
    U32 first = no_cell;
    U32 rest = no_cell;
    if (tile < p.count) {
      const Operands start = stored_operands(p, tile);
      const TileSummary summary = p.summaries[tile];
      if (summary.regular != 0) digest += digest_of_tile(index, summary);
      if (Cell cell = 0; rest_of_tile<Word>(p.problem, start, p.length, summary, cell)) {
        first = cell_of<Word>(p.problem, start, summary.first);
        rest = cell;
      } else {
        p.tiles[atomicAdd(p.tile_count, 1)] = tile | (summary.regular != 0 ? is_digested : 0);
      }
    }
    firsts.add(*p.tally, first, index);
    rests.add(*p.tally, rest, index + 1);
  });
  firsts.flush(*p.tally);
  rests.flush(*p.tally);
  add_to_digest(*p.tally, digest);
}

}  // namespace

// Pads the inputs to whole blocks by repeating the last.
LASTBIT_KERNEL(make_inputs, CheckParameters) {
  InputReader reader(p.inputs, p.problem.in);
  const U32 padded = (p.count + map_block - 1) / map_block * map_block;
  for_each_item(padded, [&](U32 item) {
    if (item >= padded) return;
    const Operands x = reader(index_of(p, lesser(item, p.count - 1)));
    store(p.a, p.problem.in.bytes, item, x.a);
    if (p.problem.operands == 2) store(p.b, p.problem.in.bytes, item, x.b);
  });
}

LASTBIT_KERNEL(check_results_32, CheckParameters) { check_results<U32>(p); }
LASTBIT_KERNEL(check_results_64, CheckParameters) { check_results<U64>(p); }
LASTBIT_KERNEL(check_tiles_32, CheckParameters) { check_tiles<U32>(p); }
LASTBIT_KERNEL(check_tiles_64, CheckParameters) { check_tiles<U64>(p); }

}  // namespace lastbit::kernels
