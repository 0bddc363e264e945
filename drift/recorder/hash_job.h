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
constexpr unsigned blocks_per_multiprocessor = 4;
// A launch costs more as its arguments grow, so there are two sizes of job.
constexpr unsigned few_regions = 12;
constexpr unsigned many_regions = 80;
constexpr unsigned most_regions = 4096;
constexpr Word ring_entries = Word{1} << 20U;
constexpr unsigned guard_count = 1U << 16U;

// In place of a hash, an entry of the phase `note` holds the bits below, and one of the phase `tally` a word
// of a Tally.
enum class Phase : unsigned char { before, after, tally, note };

// What a buffer holds. Recordings store these numbers.
enum class Element : unsigned char { unknown, other, index, f64, f32, bf16, f16, e5m2, e4m3fn };

LASTBIT_BOTH constexpr bool is_float(Element element) { return element >= Element::f64; }

namespace note {

constexpr Word addresses = 1;         // The region holds addresses that the recorder does not follow.
constexpr Word shared_addresses = 2;  // Some of them are in managed or pinned memory.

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
  // Unless zero, a CopyHead in the host's memory. The region is copied behind it, widened to multiples of 16.
  Word copy;
  unsigned end_block;    // It is hashed by the blocks from the previous region's end to this.
  unsigned short guard;  // If that element of the job's `freed` is set, its memory has gone.
  bool skips_zeros;      // So that an allocator's padding does not count.
  bool is_scanned;       // The host has looked for its pointers, so it gets no notes.
  // Of its entry. The bits that the seal takes hold its Element, which is guessed if it is unknown.
  Word tag;

  [[nodiscard]] LASTBIT_BOTH Element element() const { return static_cast<Element>(tag >> 56U); }
  LASTBIT_BOTH void set_element(Element element) {
    tag = (tag << 8U >> 8U) | (static_cast<Word>(element) << 56U);
  }
};

// Sets each region's `end_block`, and returns the last. Blocks have a cost of their own, so there are no more
// than can run at once.
LASTBIT_BOTH inline unsigned share_blocks(Region* regions, unsigned count, unsigned multiprocessors) {
  constexpr Word least_bytes = Word{1} << 15U;
  Word wanted = 0;
  for (unsigned i = 0; i < count; ++i) wanted += regions[i].size / least_bytes;
  const unsigned at_once = blocks_per_multiprocessor * multiprocessors;
  const Word spare = at_once > count ? at_once - count : 0;
  unsigned blocks = 0;
  for (unsigned i = 0; i < count; ++i) {
    const Word own = regions[i].size / least_bytes;
    regions[i].end_block = blocks += 1 + (wanted > spare ? own * spare / wanted : own);
  }
  return blocks;
}

struct alignas(16) CopyHead {
  Word countdown;  // Each run of the job lowers it. The run that takes it to zero makes the copy.
};

constexpr unsigned sketch_size = 16;

// The words that the blocks of one region combine. The sketch comes first.
namespace tally {

enum Part : unsigned char {
  squares = sketch_size,  // Up to here they are sums of doubles,
  hash,
  nans,
  positive_infinities,
  negative_infinities,  // then sums of integers,
  first_nan,
  first_infinity,  // then maxima,
  any_bits,
  notes,  // and then unions of bits.
  first_nan_bits,
  elements,  // The declared one, and above it that which was used.
  size,
};

}  // namespace tally

// Zero between launches.
struct Tally {
  Word words[tally::size];  // NOLINT(modernize-avoid-c-arrays)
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

// One thread's part of a region.
struct Share {
  Word sum = 0;
  unsigned notes = 0;
};

LASTBIT_BOTH inline unsigned notes_on(const AddressSpace& space, Word word) {
  if (!space.pools.holds(word) && !space.rest.holds(word)) return 0;
  // Two small integers side by side can fall among the addresses.
  if (word % 4 != 0 || static_cast<unsigned>(word) < (1U << 20U)) return 0;
  for (const Span& span : space.shared) {
    if (span.holds(word)) return note::addresses | note::shared_addresses;
  }
  return note::addresses;
}

LASTBIT_BOTH inline void add(Share& share, const Region& region, const AddressSpace& space, Word index,
                             Word word) {
  if (word - region.least_pointer < region.pointer_span) word = 0;
  share.notes |= notes_on(space, word);
  if (word != 0 || !region.skips_zeros) share.sum += mixed(word + ((index + 1) * 0x9e3779b97f4a7c15ULL));
}

// Nearly all of a model's bytes are in such tensors. They hold no addresses, and are hashed two words at a
// time.
LASTBIT_BOTH inline bool is_float_tensor(const Region& region) {
  return region.skips_zeros && region.element() >= Element::f32 && region.element() <= Element::f16;
}

// A change in any one half of a word always changes it.
LASTBIT_BOTH inline Word term_of_pair(unsigned index, Word first, Word second) {
  const auto times = [](Word half, unsigned odd) { return Word{static_cast<unsigned>(half)} * odd; };
  const Word sum = times(first, 0xd6e8feb9U) + times(first >> 32U, 0xca5a8263U) + times(second, 0x95121157U) +
                   times(second >> 32U, 0x85ebca6bU);
  return (first | second) == 0 ? 0 : mixed(sum + ((Word{index} << 32U) + times(index, 0x9e3779b1U)));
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
  Tally* tallies;
  const unsigned char* freed;
  AddressSpace space;
  Region regions[Capacity];  // NOLINT(modernize-avoid-c-arrays)
};

struct SharedFill {
  unsigned word;
  unsigned words;
};

// How lastbit_occupy and the host signal to each other.
struct Occupation {
  unsigned arrived;
  unsigned is_released;
  unsigned has_timed_out;
};

}  // namespace lastbit::drift::hashing
