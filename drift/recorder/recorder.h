// Turns a program's calls to the driver into records. Any thread may call it.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <variant>
#include <vector>
#include "drift/recorder/backlog.h"
#include "drift/recorder/kernels.h"
#include "drift/recorder/names.h"
#include "drift/recorder/snapshots.h"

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
  CUcontext context = nullptr;
  CUstream stream = nullptr;
};

struct Launch {
  CUfunction function = nullptr;
  Snapshot::Configuration configuration{};
  void** parameters = nullptr;
  void** extra = nullptr;
};

// A copy, or with no source a fill.
struct Copy {
  std::uint64_t destination = 0;
  std::uint64_t source = 0;
  std::uint64_t size = 0;  // From the first byte on the device to the last.
  bool has_gaps = false;
};

using Work = std::variant<Launch, Copy>;

// An event that is in the journal, and what is to be hashed before and after it.
struct Watch {
  std::uint32_t id = 0;
  std::vector<hashing::Region> before;
  std::vector<hashing::Region> after;
  std::vector<hashing::Region> workspaces;  // Set apart from the latter.
  std::optional<Author> deferrer;           // If those may wait.
  std::vector<hashing::Region> tables;      // Those in which it may store pointers.
  bool uses_shared_memory = false;
};

class Recorder {
 public:
  Recorder();

  // A stream is given for an allocation that is ordered in one.
  void allocated(Allocation allocation, std::optional<CUstream> stream, bool is_fresh);
  void allocated_tensor(const NewTensor& tensor);
  void freeing(std::uint64_t address, std::uint64_t size = 1);

  // Each hashes what the call can reach, and end() hashes it again.
  void begin(const Site& site, const Launch& launch);
  void begin(const Site& site, const Copy& copy);
  void end();
  // The program is about to wait, to order its streams, or to change its memory or its graphs.
  void interrupt();
  void end_operation() { backlog_.end_operation(); }

  // Adds the event to the journal. Nothing if it is a copy within the host.
  std::optional<Watch> watch(CUcontext context, const Lane& lane, const Launch& launch);
  std::optional<Watch> watch(CUcontext context, const Lane& lane, const Copy& copy);
  // That of an event in a graph.
  Lane lane_of_event(std::uint32_t id);

  // A graph is known by its handle, and so is each executable graph that is made of it.
  void ending_capture(const Site& site);
  void captured(const void* graph);
  void derived(const void* copy, const void* original);
  void launched(const void* graph);

  Hasher& hasher_of(CUcontext context);
  void end_context(CUcontext context);

  // Writes out all that has arrived.
  void save();
  // The same, after a short wait for work that is still running.
  void settle();

  Journal journal;
  Allocations allocations{journal};
  Kernels kernels{journal, allocations};
  FreshMappings mappings;
  Names names{journal, allocations};

 private:
  struct Range {
    bool is_of_steps = false;
    std::uint64_t first = 0;
    std::uint64_t last = UINT64_MAX;
  };

  // Those of the last call on this thread are kept until the next interruption.
  std::pair<Hasher*, Lane> hasher_and_lane(const Site& site);
  bool is_in_range(const Lane& lane, bool is_result = false);
  Reach new_reach(CUcontext context, const Lane& lane, const Caller& caller);
  Watch add_event(const Lane& lane, wire::Event event, Reach reach, const Caller& caller,
                  wire::Parameter list = {});
  std::optional<Watch> watch_copy(CUcontext context, const Lane& lane, const Copy& copy, bool reads,
                                  bool writes);
  [[nodiscard]] unsigned char fill_for(std::uint32_t id) const;
  std::vector<hashing::Region> read_tables(const Lane& lane, const LoadedKernel& kernel,
                                           std::vector<Pointer>& pointers, Reach& reach);

  Snapshots snapshots_{allocations};
  Backlog backlog_;
  const bool is_light_;
  Range range_;
  std::atomic<std::uint64_t> launches_ = 0;  // Outside graphs.
  std::atomic<std::uint32_t> step_of_last_launch_ = 0;
  std::atomic<bool> has_entered_range_ = false;
  std::atomic<std::uint64_t> reaches_ = 0;
  std::atomic<std::uint64_t> interruptions_ = 1;
  std::mutex making_hasher_;
  std::mutex mutex_;
  std::map<CUcontext, std::unique_ptr<Hasher>> hashers_;
  std::atomic<std::uint32_t> contexts_ = 0;
  std::atomic<CUcontext> first_context_ = nullptr;
  std::map<const void*, std::uint32_t> captures_;
  std::map<std::uint32_t, Lane> graph_lanes_;
  std::set<std::pair<std::uint64_t, std::uint32_t>> tables_;
  std::atomic<std::uint32_t> events_ = 0;
  std::atomic<std::uint32_t> threads_ = 0;
  unsigned fill_ = 0;
  std::uint32_t first_filled_ = 0;
  std::uint32_t last_filled_ = 0;
};

}  // namespace lastbit::drift::recorder
