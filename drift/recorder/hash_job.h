// What the recorder and its hash kernel agree on. NVRTC reads this too, so it includes nothing.
#pragma once

#ifdef __CUDACC__
#define LASTBIT_BOTH __host__ __device__
#else
#define LASTBIT_BOTH
#endif

namespace lastbit::drift::hashing {

using Word = unsigned long long;

constexpr unsigned threads_per_block = 256;
// A launch costs more as its arguments grow, so there are two sizes of job.
constexpr unsigned few_regions = 6;
constexpr unsigned many_regions = 96;
constexpr unsigned most_regions = 4096;
constexpr Word ring_entries = Word{1} << 20U;

enum class Phase : unsigned char { before, after, replay };

struct Region {
  Word address;
  Word size;
  // Words in this range are addresses, which differ from run to run, and are hashed as zero.
  Word least_pointer;
  Word pointer_span;
  unsigned end_block;  // It is hashed by the blocks from the previous region's end to this.
};

// Where the blocks of one region add up their parts. Zero between launches.
struct Accumulator {
  Word sum;
  unsigned blocks_done;
};

// A region of at most 8 bytes has those bytes for its hash.
struct alignas(16) Entry {
  Word tag;
  Word hash;

  [[nodiscard]] LASTBIT_BOTH unsigned event() const { return static_cast<unsigned>(tag); }
  [[nodiscard]] LASTBIT_BOTH unsigned region() const { return (tag >> 32U) & (most_regions - 1); }
  [[nodiscard]] LASTBIT_BOTH Phase phase() const { return static_cast<Phase>((tag >> 44U) & 3U); }
};

LASTBIT_BOTH inline Word tag_of(unsigned event, unsigned region, Phase phase) {
  return event | (Word{region} << 32U) | (static_cast<Word>(phase) << 44U);
}

// A bijection, so a change in any one word always changes a sum of these.
LASTBIT_BOTH inline Word mixed(Word x) {
  x = (x ^ (x >> 32U)) * 0xd6e8feb86659fd93ULL;
  x = (x ^ (x >> 29U)) * 0xca5a826395121157ULL;
  return x ^ (x >> 32U);
}

// The top bits of a tag tell the host that all of the entry has arrived, and from which lap of the ring.
LASTBIT_BOTH inline Word sealed(Word tag, Word hash, Word position) {
  constexpr Word plain = (Word{1} << 46U) - 1;
  return (tag & plain) | (mixed(hash + mixed(position)) & ~plain);
}

template <unsigned Capacity>
struct Job {
  Entry* ring;  // In the host's memory.
  Word* cursor;
  Accumulator* accumulators;
  Word first_tag;
  Region regions[Capacity];  // NOLINT(modernize-avoid-c-arrays)
};

}  // namespace lastbit::drift::hashing
