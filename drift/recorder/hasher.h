// Queues hash kernels in one context, and collects what they post. It never waits for the program's work.
#pragma once

#include <atomic>
#include <functional>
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

// What it holds on the device goes with the context.
class Hasher {
 public:
  // Loads the hash kernels into the current CUDA context.
  Hasher(Journal& journal, Allocations& allocations);

  Lane lane_of(CUstream stream);
  void hash(const Lane& lane, std::span<const hashing::Region> regions, std::uint32_t event,
            hashing::Phase phase);
  // Widens the job's spread by the differences between its two regions.
  void widen_spread(const Lane& lane, hashing::SpreadJob job) const;
  void post_spread(const Lane& lane, hashing::SpreadJob job) const;
  // Done when it returns.
  void fill_now(CUdeviceptr address, std::size_t size, unsigned char byte) const;

  // Moves the hashes that have arrived to the journal.
  void collect();
  // Whether a hash that was queued outside any graph has yet to arrive.
  [[nodiscard]] bool is_waiting() const { return collected_ < queued_; }

  CUcontext context = nullptr;
  bool reaches_malloced_memory = false;  // The device does, through HMM or ATS.

 private:
  template <unsigned Capacity>
  void launch(CUfunction function, const Lane& lane, std::span<const hashing::Region> regions,
              hashing::Word tag);

  [[nodiscard]] hashing::Outbox outbox() const;
  void launch_spread(const char* name, const Lane& lane, unsigned blocks, unsigned threads,
                     hashing::SpreadJob job) const;

  Journal& journal_;
  Allocations& allocations_;
  CUmodule module_ = nullptr;
  CUfunction few_ = nullptr;
  CUfunction many_ = nullptr;
  CUstream own_stream_ = nullptr;
  CUdeviceptr state_ = 0;  // The ring's cursor, then each lane's accumulators.
  CUdeviceptr ring_on_device_ = 0;
  hashing::Entry* ring_ = nullptr;  // Never unmapped, so that it can be read after the context has gone.
  std::mutex lanes_mutex_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint32_t> lanes_;
  std::mutex ring_mutex_;
  hashing::Word position_ = 0;  // In the ring.
  std::set<std::uint32_t> captured_events_;
  std::atomic<std::uint64_t> queued_ = 0;
  std::atomic<std::uint64_t> collected_ = 0;
};

// Runs one launch many times from the same memory, all in the program's own stream. What a kernel reaches
// unseen is not put back, so this is for a run whose results are thrown away.
void replay(Hasher& hasher, const Lane& lane, const wire::Event& event,
            std::span<const hashing::Region> regions, const std::function<CUresult()>& launch);

}  // namespace lastbit::drift::recorder
