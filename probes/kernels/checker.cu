// The device's half of a sweep: makes inputs and counts results by cell. It is compiled apart from every
// subject, without the user's flags. LASTBIT_WORD holds both an input and a result.
#include "probes/kernels/cells.h"
#include "probes/kernels/digest.h"

#ifndef LASTBIT_WORD
#define LASTBIT_WORD U64
#endif

namespace lastbit::kernels {

using Word = LASTBIT_WORD;
constexpr U32 no_cell = ~0U;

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

__device__ void add_to_total(const CheckParameters& p, U32 key, U64 count, U64 least_inverted) {
  if (atomicAdd(&p.counts[key], count) == 0) p.keys[atomicAdd(&p.tally->key_count, 1)] = key;
  U64& least = p.tally->least_inverted[key % cell_count];
  if (least < least_inverted) atomicMax(&least, least_inverted);
}

__device__ U32 key_of(const CheckParameters& p, U32 cell, U64 index) {
  return cell == no_cell ? no_cell
                         : (static_cast<U32>((index >> p.strip_shift) - p.first_strip) * cell_count) + cell;
}

// A block's counts. A few cells take nearly all the results, and would make global atomics queue up.
struct BlockTally {
  static constexpr U32 slots = 1024;
  U32 keys[slots];
  U32 inputs[slots];
  U32 least[slots];  // From p.start. Shared memory has no atomics of 64 bits, only loops.
  U32 weight;        // How many inputs each that is added stands for.

  __device__ void clear(U32 inputs_each) {
    if (threadIdx.x == 0) weight = inputs_each;
    for (U32 slot = threadIdx.x; slot < slots; slot += blockDim.x) {
      keys[slot] = no_cell;
      inputs[slot] = 0;
      least[slot] = ~0U;
    }
    __syncthreads();
  }

  __device__ void add_alone(const CheckParameters& p, U32 key, U32 number, U64 index) {
    const U32 slot = (key * 0x9e3779b1U) >> 22U;
    U32 owner = keys[slot];
    if (owner == no_cell) owner = atomicCAS(&keys[slot], no_cell, key);
    if (owner != no_cell && owner != key) return add_to_total(p, key, U64{number} * weight, ~index);
    atomicAdd(&inputs[slot], number);
    if (const auto own = static_cast<U32>(index - p.start); own < least[slot]) atomicMin(&least[slot], own);
  }

  // The whole warp calls this together, with indices that rise with the lane.
  __device__ void add(const CheckParameters& p, U32 cell, U64 index) {
    const U32 key = key_of(p, cell, index);
    const U64 alike = lanes_alike(key);
    const U64 earlier_lanes = (U64{1} << (threadIdx.x % warpSize)) - 1;
    if (key != no_cell && (alike & earlier_lanes) == 0) add_alone(p, key, __popcll(alike), index);
  }

  __device__ void flush(const CheckParameters& p) const {
    __syncthreads();
    for (U32 slot = threadIdx.x; slot < slots; slot += blockDim.x) {
      if (keys[slot] != no_cell)
        add_to_total(p, keys[slot], U64{inputs[slot]} * weight, ~(p.start + least[slot]));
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

// The whole block calls this once, so that the total gets one atomic from each. Each of `sums` takes 22 bits
// of the terms.
__device__ void add_to_digest(DeviceTally& total, U64 own) {
  __shared__ U32 sums[3];
  if (threadIdx.x < 3) sums[threadIdx.x] = 0;
  __syncthreads();
  for (U32 k = 0; k < 3; ++k) atomicAdd(&sums[k], static_cast<U32>(own >> (22 * k)) & 0x3fffffU);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(&total.digest, sums[0] + (U64{sums[1]} << 22U) + (U64{sums[2]} << 44U));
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

LASTBIT_KERNEL(check_results, CheckParameters) {
  __shared__ BlockTally tally;
  tally.clear(1);
  U64 digest = 0;
  for_each_item(p.count, [&](U32 item) {
    U32 cell = no_cell;
    const U64 index = p.start + item;
    if (item < p.count) {
      const auto got = static_cast<Word>(load(p.results, p.problem.out.bytes, item));
      cell = cell_of<Word>(p.problem, stored_operands(p, item), got);
      digest += digest_of_result(index, got);
    }
    tally.add(p, cell, index);
  });
  tally.flush(p);
  add_to_digest(*p.tally, digest);
}

// The results for map_block inputs. Those after the first that equal values[0] are marked, and values[1] is
// the first of the others.
struct Run {
  U64 first;
  U64 values[2];
  U64 marks;
  bool has_third;
  U64 weighed;
};

template <class Result>
__device__ Run read_run(const void* results, U32 number, const U32* weights) {
  constexpr U32 width = 16 / sizeof(Result);
  struct alignas(16) Vector {
    Result each[width];
  };
  const Vector* const vectors = static_cast<const Vector*>(results) + (number * (map_block / width));
  const Result usual = vectors[0].each[1];
  Result other = usual;
  Run run{vectors[0].each[0]};
#pragma unroll 1
  for (U32 i = 0; i < map_block; i += width) {
    const Vector own = vectors[i / width];
    U32 marks = 0;
#pragma unroll
    for (U32 k = 0; k < width; ++k) {
      const Result got = own.each[k];
      run.weighed += U64{weights[2ULL * (i + k)]} * static_cast<U32>(got);
      if (sizeof got == 8) run.weighed += U64{weights[(2ULL * (i + k)) + 1]} * (U64{got} >> 32U);
      if (i + k == 0) continue;
      marks |= got == usual ? 1U << k : 0;
      other = other == usual ? got : other;
      run.has_third |= got != usual && got != other;
    }
    run.marks |= U64{marks} << i;
  }
  run.values[0] = usual;
  run.values[1] = other;
  return run;
}

// Counts a run's results one at a time. Neighbours mostly share a binade, and often a cell.
__device__ void count_each(const CheckParameters& p, U32 item, U64 index, Operands x, BlockTally& tally) {
  const auto count = [&](auto cell_at_place) {
    U32 cell = no_cell;
    U32 since = 0;
#pragma unroll 1
    for (U32 i = 0; i <= map_block; ++i) {
      const U32 own =
          i == map_block
              ? no_cell
              : cell_at_place(i, static_cast<Word>(load(p.results, p.problem.out.bytes, item + i)));
      if (own == cell) continue;
      if (i != 0) tally.add_alone(p, key_of(p, cell, index), i - since, index + since);
      cell = own;
      since = i;
    }
  };
  const Problem& problem = p.problem;
  const auto a = static_cast<Word>(x.a);
  const Binade<Word> binade = binade_of(problem, a);
  if (problem.operands == 1 && binade.is_fixed == 0 && problem.out.unused == 0 &&
      binade_of<Word>(problem, a + map_block - 1).key == binade.key) {
    const Landmarks<Word> to(problem.out, binade.negative != 0);
    count([&](U32 i, Word got) {
      return cell_at(problem.out, to, place_of<Word>(problem, binade, to, a + i), got);
    });
  } else {
    count([&](U32 i, Word got) {
      return cell_of<Word>(problem, {x.a + (problem.operands == 1 ? i : 0), x.b + i}, got);
    });
  }
}

// Counts the listed tiles, a run to a thread. One with at most two results after its first is settled if a
// tile of either alone would be.
LASTBIT_KERNEL(check_runs, CheckParameters) {
  __shared__ BlockTally tally;
  __shared__ U32 weights[2 * map_block];
  if (threadIdx.x < 2 * map_block) weights[threadIdx.x] = word_weight(threadIdx.x);
  tally.clear(1);
  U64 digest = 0;
  LASTBIT_FOR_EACH(number, p.count / map_block) {
    const U32 bytes = p.problem.out.bytes;
    const Run run = bytes == 1   ? read_run<U8>(p.results, number, weights)
                    : bytes == 2 ? read_run<U16>(p.results, number, weights)
                    : bytes == 4 ? read_run<U32>(p.results, number, weights)
                                 : read_run<Word>(p.results, number, weights);
    const U64 index = index_of(p, number * map_block);
    if ((listed_tile(p, number * map_block) & is_digested) == 0) digest += block_weight(index) * run.weighed;
    const Operands start = stored_operands(p, number * map_block);
    U32 cells = 0;
    bool is_settled = !run.has_third;
#pragma unroll 1
    for (U32 k = 0; k < 2 && is_settled; ++k) {
      Cell cell = 0;
      is_settled =
          rest_of_tile<Word>(p.problem, start, map_block, {0, run.values[k == 0 ? 0 : 1], 0, 1}, cell);
      cells |= U32{cell} << (16 * k);
    }
    if (!is_settled) {
      count_each(p, number * map_block, index, start, tally);
      continue;
    }
    const auto add = [&](U32 cell, U64 members) {
      if (members != 0)
        tally.add_alone(p, key_of(p, cell, index), __popcll(members),
                        index + leading_bit(members & -members));
    };
    add(cell_of<Word>(p.problem, start, run.first), 1);
    add(cells & 0xffffU, run.marks);
    add(cells >> 16U, ~(run.marks | 1U));
  }
  tally.flush(p);
  add_to_digest(*p.tally, digest);
}

// Counts each tile that its summary settles, and lists the others.
LASTBIT_KERNEL(check_tiles, CheckParameters) {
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
    firsts.add(p, first, index);
    rests.add(p, rest, index + 1);
  });
  firsts.flush(p);
  rests.flush(p);
  add_to_digest(*p.tally, digest);
}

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

// The same for listed tiles, four inputs at a time.
LASTBIT_KERNEL(make_tiles, CheckParameters) {
  InputReader reader(p.inputs, p.problem.in);
  const auto put = [&](void* array, U32 group, U64 first, U32 step) {
    const auto x = static_cast<U32>(first);
    if (p.problem.in.bytes == 4) {
      static_cast<uint4*>(array)[group] = make_uint4(x, x + step, x + (2 * step), x + (3 * step));
    } else {
      static_cast<U64*>(array)[group] = (x * 0x0001000100010001ULL) + (step * 0x0003000200010000ULL);
    }
  };
  LASTBIT_FOR_EACH(group, p.count / 4) {
    const Operands x = reader(index_of(p, 4 * group));
    put(p.a, group, x.a, p.problem.operands == 2 ? 0 : 1);
    if (p.problem.operands == 2) put(p.b, group, x.b, 1);
  }
}

// Leaves the counts zero for the next sweep.
LASTBIT_KERNEL(gather, CheckParameters) {
  LASTBIT_FOR_EACH(i, p.count) {
    const U32 key = p.keys[i];
    p.gathered[i] = {key, p.counts[key], p.tally->least_inverted[key % cell_count]};
    p.counts[key] = 0;
  }
}

}  // namespace lastbit::kernels
