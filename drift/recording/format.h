// The layout of a recording, version 2. docs/internals.md describes it. All integers are little-endian.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include "drift/recorder/hash_job.h"

namespace lastbit::drift::wire {

inline constexpr std::string_view magic = "\x89lastbit-rec\r\n\x1a\n";
inline constexpr std::uint64_t version = 2;  // It follows the magic, and chunks follow it.

// Each process appends whole chunks of records. Process 0 is lastbit itself.
struct Chunk {
  std::uint64_t process;
  std::uint64_t size;
  std::uint64_t checksum;  // XXH3 of the records.
};

// A reader skips types that it does not know.
enum class Type : std::uint32_t {  // NOLINT(performance-enum-size): its size is part of the format.
  command = 1,                     // Text.
  ending,                          // Text: what went wrong with the program, if anything did.
  blind_spot,                      // Text.
  piece,                           // Piece, then bytes.
  kernel,                          // Kernel, its Parameters, then its symbol.
  arguments,                       // Their number as 32 bits, then their bytes, with known pointers zeroed.
  allocation,                      // Allocation, then a name if it is a variable.
  event,                           // Event, then its Slots.
  hashes,                          // Entries (drift/recorder/hash_job.h), in the order of the device.
  device,                          // Text.
  notes,                           // Entries of the phase `note`.
  stray,                           // Stray.
  values,                          // Values, then NonFinite if the buffer holds any.
  tensor,                          // Tensor.
  weights,  // The id of an allocation as 32 bits, then the name of the module whose parameter it is.
  site,     // Site, then its module, its operation and its frames, each ended by a zero byte.
  context,  // Context.
  symbol,   // A frame of native code, then the source lines that it stands for, each ended by a zero byte.
  range,    // Text: the steps or launches that were recorded, if not all.
  skipped,  // The number of launches before those, as 32 bits.
};

struct Record {
  Type type;
  std::uint32_t size;
};

// Part of a cubin. The code of kernels that never ran is left out.
struct Piece {
  std::uint64_t module;
  std::uint64_t module_size;
  std::uint64_t offset;
};

struct Kernel {
  std::uint32_t id;
  std::uint32_t parameters;
  std::uint64_t module;  // 0 if its code was not seen.
  std::uint64_t code;    // A hash of its machine code.
};

struct Parameter {
  std::uint32_t offset;
  std::uint32_t size;

  bool operator==(const Parameter&) const = default;
};

// NOLINTNEXTLINE(performance-enum-size)
enum class Memory : std::uint32_t { device, managed, pinned, variable, mapped, tensor };

struct Allocation {
  std::uint32_t id;  // From 1, in the order of the process's calls.
  Memory memory;
  std::uint64_t size;
};

// NOLINTNEXTLINE(performance-enum-size)
enum class Action : std::uint32_t { launch, to_device, to_host, copy, fill };

struct Shape {
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  std::uint32_t shared_bytes;

  bool operator==(const Shape&) const = default;
};

// A call that queues work. One that is captured in a graph runs as often as the graph does.
struct Event {
  std::uint32_t id;  // From 1, in the order of the process's calls.
  Action action;
  std::uint32_t thread;
  std::uint32_t context;
  std::uint32_t stream;
  std::uint32_t capture;  // 0 outside a graph.
  std::uint32_t kernel;
  std::uint32_t arguments;
  std::uint32_t regions;  // How many hashes are taken after it.
  Shape shape;
};

// How an event reaches memory. The key of a pointer among a kernel's arguments is its offset there.
inline constexpr std::uint32_t destination_key = 0x10000;
inline constexpr std::uint32_t source_key = 0x10001;
inline constexpr std::uint32_t payload_key = 0x10002;    // Only the bytes that cross to or from the host.
inline constexpr std::uint32_t indirect_key = 1U << 31;  // With a hash of the way there.

// What of an allocation is hashed. Version 1 has only `whole`.
enum class Extent : std::uint8_t {
  whole,
  window,  // From the pointer to the event's next one, in a pool whose buffers have no known ends.
  exact,   // The bytes of a pool that a copy moves.
};

// When a slot is hashed. A hash that is not taken is the last one of that allocation, or zero.
enum class Look : std::uint8_t { before_and_after, after, never };

struct Slot {
  std::uint32_t key;
  std::uint32_t allocation;
  std::uint32_t region;
  Extent extent;
  hashing::Element element;  // As the program declares it.
  Look look;
  std::uint8_t is_made : 1;  // The first use of a tensor, by the operation that made it. Even zeros there are
                             // a result.
  std::uint8_t is_workspace : 1;  // A library's, which PyTorch may keep from one operation to the next.
  std::uint8_t unused : 6;
  std::uint64_t offset;  // Of the pointer in the allocation.
  std::uint64_t size;    // Of what is hashed.
};

// The finite numbers in any buffer that has this hash and is declared to hold these elements.
struct Values {
  std::uint64_t hash;
  hashing::Element declared;
  hashing::Element element;  // Guessed from its bits, if none is declared.
  std::array<std::uint8_t, 6> unused;
  std::uint64_t any_bits;  // The union of its words.
  double squares;
  std::array<double, hashing::sketch_size> sketch;  // See drift/recorder/values.h.
};

struct NonFinite {
  std::uint64_t nans;
  std::uint64_t positive_infinities;
  std::uint64_t negative_infinities;
  std::uint64_t first_nan;  // Indices of elements.
  std::uint64_t first_infinity;
  std::uint64_t first_nan_bits;

  [[nodiscard]] std::uint64_t infinities() const { return positive_infinities + negative_infinities; }
};

struct Tensor {
  std::uint32_t allocation;
  std::uint32_t axes;  // The number of some arguments: its sizes and then any strides, as 64-bit integers.
  std::uint32_t rank;
};

enum class Phase : std::uint8_t { none, forward, backward, optimizer };

// The names of a place in the program from which work is queued.
struct Site {
  std::uint32_t id;
  Phase phase;
  bool is_compiled;  // By torch.compile, so the stack does not tell the module.
  std::array<std::uint8_t, 2> unused;
};

// Where and when an event was queued.
struct Context {
  std::uint32_t event;
  std::uint32_t site;
  std::uint32_t step;
  std::uint32_t operation : 31;  // The same for the events of one call of a PyTorch operation; 0 outside any.
  std::uint32_t is_deferred : 1;  // Its hashes may arrive among those of later events of its stream.
};

// NOLINTNEXTLINE(performance-enum-size)
enum class Place : std::uint32_t {
  unhashed,        // An allocation that the recorder knows, and cannot hash.
  unknown,         // Memory that the driver knows, and the recorder does not.
  host,            // Malloc'ed or other host memory, which the device is able to use.
  host_forbidden,  // The same, on a device that says it is not.
};

// A pointer of a launch that leads to memory which is not hashed.
struct Stray {
  std::uint32_t event;
  std::uint32_t key;
  Place place;
};

template <class Plain>
std::string_view bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

void add_record(std::string& records, Type type, std::string_view head, std::string_view tail = {});
void add_values(std::string& records, const hashing::Tally& tally, std::uint64_t hash);
std::uint64_t checksum_of(std::string_view bytes);
std::string chunk_of(std::uint64_t process, std::string_view records);
std::string file_header();

}  // namespace lastbit::drift::wire
