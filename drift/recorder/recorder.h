// Turns a program's calls to the driver into records. Any thread may call it.
#pragma once

#include <cupti.h>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <vector>
#include "drift/recorder/hasher.h"
#include "drift/recorder/kernels.h"

namespace lastbit::drift::recorder {

// Tells which memory from cuMemMap is new: made by cuMemCreate, and never yet accessible to anyone. Any
// thread may call it.
class FreshMappings {
 public:
  void create(std::uint64_t handle);
  void share(std::uint64_t handle);
  void map(std::uint64_t handle, std::uint64_t address, std::uint64_t size);
  // Whether all of the range was new. From now on, none of it counts as new.
  bool take(std::uint64_t address, std::uint64_t size);

 private:
  struct Mapping {
    std::uint64_t handle;
    std::uint64_t size;
  };

  std::mutex mutex_;
  std::set<std::uint64_t> handles_;
  std::map<std::uint64_t, Mapping> mappings_;  // By address.
};

// Where a call is made.
struct Site {
  std::uint32_t context = 0;
  CUstream stream = nullptr;
};

struct Launch {
  CUfunction function = nullptr;
  const char* symbol = nullptr;
  wire::Shape shape{};
  void** parameters = nullptr;
  void** extra = nullptr;
  std::function<CUresult()> again;
};

// A copy, or with no source a fill.
struct Copy {
  std::uint64_t destination = 0;
  std::uint64_t source = 0;
  std::uint64_t size = 0;  // From the first byte on the device to the last.
  bool has_gaps = false;
};

class Recorder {
 public:
  Recorder();

  // A stream is given for an allocation that is ordered in one.
  void allocated(std::uint32_t context, Allocation allocation, std::optional<CUstream> stream, bool is_fresh);
  // Each hashes what the call can reach, and end() hashes it again.
  void begin(const Site& site, const Launch& launch);
  void begin(const Site& site, const Copy& copy);
  void end();
  // A kernel node that was not captured. It is not recorded, and its arguments decide what that can hide.
  void add_node(std::uint32_t context, const Launch& launch);

  // A graph is known by its handle, and so is each executable graph that is made of it.
  void ending_capture(const Site& site);
  void captured(const void* graph);
  void derived(const void* copy, const void* original);
  void launched(const void* graph);

  void end_context(CUcontext context);

  // Writes out all that has arrived.
  void save();
  // The same, after a short wait for work that is still running.
  void settle();

  Journal journal;
  Allocations allocations{journal};
  Kernels kernels{journal, allocations};
  FreshMappings mappings;

 private:
  Hasher& hasher_of(std::uint32_t context);
  wire::Event open(const Site& site, const Lane& lane, wire::Event event, Reach reach);
  bool is_to_be_replayed(const LoadedKernel& kernel);

  std::mutex making_hasher_;
  std::mutex mutex_;
  std::map<std::uint32_t, std::unique_ptr<Hasher>> hashers_;
  std::map<const void*, std::uint32_t> captures_;
  std::map<std::uint64_t, std::uint64_t> launch_counts_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> replays_;
  std::atomic<std::uint32_t> events_ = 0;
  std::atomic<std::uint32_t> threads_ = 0;
  unsigned fill_ = 0;
  std::uint32_t first_filled_ = 0;
  std::uint32_t last_filled_ = 0;
};

// The driver's calls that the recorder follows, and what it does at each.
struct Call {
  Recorder& recorder;
  const CUpti_CallbackData& data;
  bool is_per_thread;  // The null stream means this thread's own.
};

struct FollowedCall {
  using Handler = void (*)(const Call&);
  CUpti_CallbackId id;
  bool is_per_thread;
  Handler before;  // Either may be null.
  Handler after;   // Only if the call succeeded.
};

std::vector<FollowedCall> followed_calls();

}  // namespace lastbit::drift::recorder
