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

// An entry of the phase `note` holds the bits below, in place of a hash.
enum class Phase : unsigned char { before, after, replay, note };

namespace note {

constexpr Word addresses = 1;         // The region holds addresses that the recorder does not follow.
constexpr Word shared_addresses = 2;  // Some of them are in managed or pinned memory.
constexpr Word spread_measured = 4;
// Read as this format, its replays differ by more than another order of additions explains.
constexpr Word beyond_f32_rounding = 8;
constexpr Word beyond_f64_rounding = 16;
constexpr Word beyond_f16_rounding = 32;
constexpr Word beyond_bf16_rounding = 64;

}  // namespace note

struct Span {
  Word start;
  Word size;

  [[nodiscard]] LASTBIT_BOTH bool holds(Word word) const { return word - start < size; }
};

// Covers every allocation that the program has made.
struct AddressSpace {
  Span pools;  // The driver puts them at low addresses.
  Span rest;
  Span shared[4];  // NOLINT(modernize-avoid-c-arrays): managed and pinned memory.
};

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
  unsigned notes;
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

struct Outbox {
  Entry* ring;  // In the host's memory.
  Word* cursor;
};

template <unsigned Capacity>
struct Job {
  Outbox outbox;
  Accumulator* accumulators;
  Word first_tag;
  AddressSpace space;
  Region regions[Capacity];  // NOLINT(modernize-avoid-c-arrays)
};

constexpr unsigned spread_formats = 4;  // f32, f64, f16 and bf16.

// Among the elements of a region that differ between replays, as each format: the exponents of the widest gap
// and of the largest value.
struct Spread {
  int gap[spread_formats];   // NOLINT(modernize-avoid-c-arrays)
  int size[spread_formats];  // NOLINT(modernize-avoid-c-arrays)
};

struct SpreadJob {
  Region first;  // As the first replay left it.
  Region latest;
  Spread* spread;
  Word tag;
  Outbox outbox;
};

}  // namespace lastbit::drift::hashing
