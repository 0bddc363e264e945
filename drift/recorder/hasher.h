// Queues hash kernels in one context, and collects what they post. It never waits for the program's work.
#pragma once

#include <atomic>
#include <map>
#include <span>
#include "drift/recorder/allocations.h"
#include "drift/recorder/driver.h"

namespace lastbit::drift::recorder {

// A stream, or its part in one graph. Work in one lane never overlaps.
struct Lane {
  CUstream stream = nullptr;
  std::uint32_t number = 0;
  std::uint32_t capture = 0;  // 0 outside a graph.
};

// One run of the hash kernel, for a stream or for a graph's node.
struct HashLaunch {
  CUfunction function = nullptr;
  unsigned blocks = 0;
  std::string job;
};

// What it holds on the device goes with the context.
class Hasher {
 public:
  // Loads the hash kernels into the current CUDA context.
  Hasher(Journal& journal, Allocations& allocations, std::uint32_t own_number);

  Lane lane_of(CUstream stream);
  // For a node that was added to a graph by hand, and may run beside any other.
  Lane new_lane(std::uint32_t capture);

  // Of at most `many_regions`.
  HashLaunch prepare(const Lane& lane, std::span<const hashing::Region> regions);
  void hash(const Lane& lane, std::span<const hashing::Region> regions);
  [[nodiscard]] bool is_hash_kernel(CUfunction function) const {
    return function == few_ || function == many_;
  }

  void fill_shared_memory(const Lane& lane, unsigned char byte) const;
  // These two are done when they return.
  void fill_now(CUdeviceptr address, std::size_t size, unsigned char byte) const;
  void trip(std::uint16_t guard) const;

  // Moves the hashes that have arrived to the journal.
  void collect();
  // Whether a hash that was queued outside any graph has yet to arrive.
  [[nodiscard]] bool is_waiting() const { return collected_ < queued_; }

  const std::uint32_t number;
  std::string bus;                       // The device's PCI address.
  bool reaches_malloced_memory = false;  // The device does, through HMM or ATS.
  bool shares_managed_memory = false;    // The host may read it while kernels run.

 private:
  template <unsigned Capacity>
  HashLaunch job_for(CUfunction function, const Lane& lane, std::span<const hashing::Region> regions);
  void add_values(std::string& records, hashing::Word hash);

  Journal& journal_;
  Allocations& allocations_;
  CUfunction few_ = nullptr;
  CUfunction many_ = nullptr;
  CUfunction fill_shared_ = nullptr;
  unsigned multiprocessors_ = 0;
  unsigned most_shared_bytes_ = 0;
  bool starts_early_ = false;  // The device has programmatic dependent launch.
  CUstream own_stream_ = nullptr;
  CUdeviceptr state_ = 0;  // The ring's cursor, each lane's tallies, and then the guards.
  PinnedMemory ring_;
  std::mutex lanes_mutex_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint32_t> lanes_;
  std::uint32_t lane_count_ = 0;
  std::mutex ring_mutex_;
  hashing::Word position_ = 0;           // In the ring.
  std::optional<hashing::Tally> tally_;  // That of the next hash in the ring.
  Recent<bool, 16> saved_values_;        // Some that are in the journal, which need not be there twice.
  std::set<std::uint32_t> captured_events_;
  std::atomic<std::uint64_t> queued_ = 0;
  std::atomic<std::uint64_t> collected_ = 0;
};

}  // namespace lastbit::drift::recorder
