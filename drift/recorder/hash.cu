// Hashes regions of memory from inside the program's own stream, and posts each hash to the host, behind a
// summary of the region's numbers.
#include "drift/recorder/values.h"

// NOLINTBEGIN(modernize-avoid-c-arrays,performance-no-int-to-ptr)
namespace lastbit::drift::hashing {

constexpr unsigned warps = threads_per_block / 32;

__device__ __noinline__ Word word_by_bytes(Word address, Word size, Word index) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(address);
  Word word = 0;
  for (Word i = 0; i < 8 && (8 * index) + i < size; ++i) word |= Word{bytes[(8 * index) + i]} << (8 * i);
  return word;
}

// The result does not depend on the region's alignment, and is zero past its end.
template <unsigned Count>
__device__ void load(const Region& region, Word first, Word* words) {
  const bool is_inside = 8 * (first + Count) <= region.size;
  if (is_inside && Count > 1 && region.address % 16 == 0) {
    for (unsigned i = 0; i + 1 < Count; i += 2) {
      const ulonglong2 pair = reinterpret_cast<const ulonglong2*>(region.address)[(first + i) / 2];
      words[i] = pair.x;
      words[i + 1] = pair.y;
    }
  } else if (is_inside && region.address % 8 == 0) {
    for (unsigned i = 0; i < Count; ++i) words[i] = reinterpret_cast<const Word*>(region.address)[first + i];
  } else {
    for (unsigned i = 0; i < Count; ++i) words[i] = word_by_bytes(region.address, region.size, first + i);
  }
}

// What one thread has taken of a region, and the step that it takes next.
struct Part {
  Share share;
  Numbers numbers;
  Word step;
  Word stride;
};

template <unsigned Count>
__device__ void add_pairs(Share& share, unsigned group, const Word* words) {
  for (unsigned k = 0; k + 1 < Count; k += 2)
    share.sum += term_of_pair((group * (Count / 2)) + (k / 2), words[k], words[k + 1]);
}

// CUDA's __ldca, which Clang lacks.
__device__ ulonglong2 load_cached(const ulonglong2* from) {
  ulonglong2 pair{};
  asm volatile("ld.global.ca.v2.u64 {%0, %1}, [%2];" : "=l"(pair.x), "=l"(pair.y) : "l"(from));
  return pair;
}

// The whole rows of an aligned tensor, with no check at each step. It has 32 bytes on their way at a time.
template <Element Type>
__device__ void read_tensor(const Region& region, Part& part) {
  constexpr unsigned count = layout_of(Type).bits / 8;
  constexpr unsigned at_once = 4 / count;
  if (!is_float_tensor(region) || region.address % 16 != 0 || region.size >> 35U != 0) return;
  const auto steps = static_cast<unsigned>(region.size / (Word{8} * count * sketch_size) * sketch_size);
  const auto stride = static_cast<unsigned>(part.stride);
  auto step = static_cast<unsigned>(part.step);
  while (step < steps) {
    Word words[at_once][count];
    unsigned groups[at_once];
#pragma unroll
    for (unsigned i = 0; i < at_once; ++i) {
      groups[i] = group_at(step);
      for (unsigned k = 0; k < count; k += 2) {
        const auto* from =
            reinterpret_cast<const ulonglong2*>(region.address) + (Word{groups[i]} * (count / 2));
        const ulonglong2 pair = step < steps ? load_cached(from + (k / 2)) : ulonglong2{};
        words[i][k] = pair.x;
        words[i][k + 1] = pair.y;
      }
      step += step < steps ? stride : 0;
    }
#pragma unroll
    for (unsigned i = 0; i < at_once; ++i) {
      add_pairs<count>(part.share, groups[i], words[i]);
      add_group(part.numbers, Type, groups[i], words[i]);
    }
  }
  part.step = step;
}

template <Element Type>
__device__ void read(const Region& region, const AddressSpace& space, Part& part) {
  constexpr unsigned count = is_float(Type) ? layout_of(Type).bits / 8 : 2;
  constexpr Word row = Word{8} * count * sketch_size;
  if constexpr (Type >= Element::f32 && Type <= Element::f16) read_tensor<Type>(region, part);
  for (const Word steps = (region.size + row - 1) / row * sketch_size; part.step < steps;
       part.step += part.stride) {
    const Word group = group_at(part.step);
    Word words[count];
    load<count>(region, group * count, words);
    if (is_float_tensor(region)) {
      add_pairs<count>(part.share, group, words);
    } else {
      for (unsigned k = 0; k < count; ++k) {
        if (8 * ((group * count) + k) < region.size)
          add(part.share, region, space, (group * count) + k, words[k]);
      }
    }
    if (is_float(Type)) add_group(part.numbers, Type, group, words);
  }
}

__device__ inline void read_as(Element element, const Region& region, const AddressSpace& space, Part& part) {
  switch (element) {
    case Element::f64: return read<Element::f64>(region, space, part);
    case Element::f32: return read<Element::f32>(region, space, part);
    case Element::bf16: return read<Element::bf16>(region, space, part);
    case Element::f16: return read<Element::f16>(region, space, part);
    case Element::e5m2: return read<Element::e5m2>(region, space, part);
    case Element::e4m3fn: return read<Element::e4m3fn>(region, space, part);
    default: return read<Element::other>(region, space, part);
  }
}

__device__ inline Word combined(unsigned part, Word one, Word other) {
  if (part <= tally::squares) return same_bits<Word>(same_bits<double>(one) + same_bits<double>(other));
  if (part <= tally::negative_infinities) return one + other;
  return part <= tally::first_infinity ? max(one, other) : one | other;
}

__device__ inline void combine_atomically(unsigned part, Word* place, Word word) {
  if (part <= tally::squares)
    return void(atomicAdd(reinterpret_cast<double*>(place), same_bits<double>(word)));
  if (part <= tally::negative_infinities) return void(atomicAdd(place, word));
  part <= tally::first_infinity ? atomicMax(place, word) : atomicOr(place, word);
}

__device__ inline Word over_warp(unsigned part, Word word) {
  if (__any_sync(~0U, word != 0 ? 1 : 0) == 0) return 0;
  for (int distance = 16; distance > 0; distance /= 2)
    word = combined(part, word, __shfl_xor_sync(~0U, word, distance));
  return word;
}

// Every block looks at the same words, and so makes the same guess.
__device__ inline Element guessed_element(const Region& region) {
  __shared__ int scores[guesses];
  if (threadIdx.x < guesses) scores[threadIdx.x] = 0;
  __syncthreads();
  Word words[2];
  load<2>(region, 2 * sampled_pair(threadIdx.x, region.size), words);
#pragma unroll
  for (unsigned i = 0; i < guesses; ++i) {
    const auto score = static_cast<int>(over_warp(tally::hash, likeness_to(guess(i), words)));
    if (threadIdx.x % 32 == 0) atomicAdd(&scores[i], score);
  }
  __syncthreads();
  return likeliest(scores);
}

__device__ inline volatile Word& countdown_of(const Region& region) {
  return reinterpret_cast<CopyHead*>(region.copy)->countdown;
}

__device__ inline void copy_to_host(const Region& region, Word thread, Word threads) {
  const Word skipped = region.address % 16;
  const auto* from = reinterpret_cast<const ulonglong2*>(region.address - skipped);
  auto* to = reinterpret_cast<ulonglong2*>(region.copy + sizeof(CopyHead));
  for (Word i = thread; 16 * i < skipped + region.size; i += threads) to[i] = from[i];
  __threadfence_system();
}

// Each thread of the first warp gets the block's word of its own number.
__device__ inline Word over_block(const Share& share, const Numbers& numbers) {
  __shared__ Word parts[warps][32];
  const unsigned lane = threadIdx.x % 32;
  Word own = same_bits<Word>(numbers.sketch + __shfl_xor_sync(~0U, numbers.sketch, sketch_size));
  const Word rest[] = {same_bits<Word>(numbers.squares),
                       share.sum,
                       numbers.nans,
                       numbers.positive_infinities,
                       numbers.negative_infinities,
                       numbers.first_nan,
                       numbers.first_infinity,
                       numbers.any_bits,
                       share.notes};
#pragma unroll
  for (unsigned part = tally::squares; part <= tally::notes; ++part) {
    const Word word = over_warp(part, rest[part - tally::squares]);
    if (lane == part) own = word;
  }
  parts[threadIdx.x / 32][lane] = own;
  __syncthreads();
  for (unsigned warp = 1; warp < warps && threadIdx.x < 32; ++warp)
    own = combined(lane, own, parts[warp][lane]);
  return lane <= tally::notes ? own : 0;
}

// By the first warp. The tally, a note and the hash lie side by side in the ring.
__device__ inline void post(const Outbox& outbox, const Region& region, Element element, Word word) {
  const unsigned lane = threadIdx.x;
  const Word first_nan = __shfl_sync(~0U, word, tally::first_nan);
  const Word all_notes = __shfl_sync(~0U, word, tally::notes);
  const Word notes = region.is_scanned ? 0 : all_notes;
  const unsigned tallied = __shfl_sync(~0U, word, tally::any_bits) != 0 ? tally::size : 0;
  Word sum = __shfl_sync(~0U, word, tally::hash);
  if (region.size <= 8) sum = region.pointer_span == 0 ? word_by_bytes(region.address, region.size, 0) : 0;
  const unsigned bytes = layout_of(element).bits / 8;
  if (lane == tally::first_nan_bits && first_nan != 0) {
    const Word offset = ~first_nan * bytes;
    word = word_by_bytes(region.address + offset, min(Word{bytes}, region.size - offset), 0);
  }
  if (lane == tally::elements)
    word = static_cast<Word>(region.element()) | (static_cast<Word>(element) << 8U);
  const unsigned count = tallied + (notes != 0 ? 2 : 1);
  const Word position = __shfl_sync(~0U, lane == 0 ? atomicAdd(outbox.cursor, count) : 0, 0) + lane;
  Word tag = tag_of(1, lane, Phase::tally);
  if (lane >= tallied) {
    tag = lane + 1 == count ? region.tag : region.tag | tag_of(0, 0, Phase::note);
    word = lane + 1 == count ? sum : notes;
  }
  if (lane < count) outbox.ring[position % ring_entries] = {sealed(tag, word, position), word};
}

template <unsigned Capacity>
__device__ void hash(const Job<Capacity>& job) {
  unsigned index = 0;
  while (blockIdx.x >= job.regions[index].end_block) ++index;
  Region region = job.regions[index];
#if __CUDA_ARCH__ >= 900
  // It may have been started before the previous kernel had ended.
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  if (region.guard != 0 && job.freed[region.guard] != 0) region.size = 0;

  const unsigned first = index == 0 ? 0 : job.regions[index - 1].end_block;
  const unsigned blocks = region.end_block - first;
  const Word thread = (Word{blockIdx.x - first} * threads_per_block) + threadIdx.x;
  const Word threads = Word{blocks} * threads_per_block;
  if (region.copy != 0 && __syncthreads_or(threadIdx.x == 0 && countdown_of(region) == 1 ? 1 : 0) != 0)
    copy_to_host(region, thread, threads);
  const Element element = region.element() == Element::unknown ? guessed_element(region) : region.element();
  Part part{{}, {}, thread, threads};
  read_as(element, region, job.space, part);
  Word word = over_block(part.share, part.numbers);
  if (threadIdx.x >= 32) return;

  if (blocks > 1) {
    Tally& shared = job.tallies[index];
    if (word != 0) combine_atomically(threadIdx.x, &shared.words[threadIdx.x], word);
    __threadfence();
    __syncwarp();
    if (__shfl_sync(~0U, threadIdx.x == 0 ? atomicInc(&shared.blocks_done, blocks - 1) : 0, 0) != blocks - 1)
      return;
    __threadfence();
    if (threadIdx.x <= tally::notes) word = atomicExch(&shared.words[threadIdx.x], 0);
  }
  if (threadIdx.x == 0 && region.copy != 0 && countdown_of(region) != 0) {
    __threadfence_system();
    countdown_of(region) = countdown_of(region) - 1;
  }
  post(job.outbox, region, element, word);
}

extern "C" __global__ void __launch_bounds__(threads_per_block, blocks_per_multiprocessor)
    lastbit_hash_few(const __grid_constant__ Job<few_regions> job) {
  hash(job);
}
extern "C" __global__ void __launch_bounds__(threads_per_block, blocks_per_multiprocessor)
    lastbit_hash_many(const __grid_constant__ Job<many_regions> job) {
  hash(job);
}

}  // namespace lastbit::drift::hashing
// NOLINTEND(modernize-avoid-c-arrays,performance-no-int-to-ptr)
