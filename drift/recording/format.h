// The layout of a recording, version 2. docs/internals.md describes it. All integers are little-endian.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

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
  std::uint32_t regions;  // How many hashes are taken before it, and again after it.
  Shape shape;
};

// How an event reaches memory. The key of a pointer among a kernel's arguments is its offset there.
inline constexpr std::uint32_t destination_key = 0x10000;
inline constexpr std::uint32_t source_key = 0x10001;
inline constexpr std::uint32_t payload_key = 0x10002;    // Only the bytes that cross to or from the host.
inline constexpr std::uint32_t indirect_key = 1U << 31;  // With a hash of the way there.

// What of an allocation is hashed. Version 1 has only `whole`.
// NOLINTNEXTLINE(performance-enum-size)
enum class Extent : std::uint32_t {
  whole,
  window,  // From the pointer to the event's next one, in a pool whose buffers have no known ends.
  exact,   // The bytes of a pool that a copy moves.
};

struct Slot {
  std::uint32_t key;
  std::uint32_t allocation;
  std::uint32_t region;
  Extent extent;
  std::uint64_t offset;  // Of the pointer in the allocation.
  std::uint64_t size;    // Of what is hashed.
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
std::uint64_t checksum_of(std::string_view bytes);
std::string chunk_of(std::uint64_t process, std::string_view records);
std::string file_header();

}  // namespace lastbit::drift::wire
