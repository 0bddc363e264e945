// Hashes that wait until something could change their memory, so that one launch takes several. Any thread
// may call it.
#pragma once

#include "drift/recorder/hasher.h"

namespace lastbit::drift::recorder {

// Whose hashes they are.
struct Author {
  Hasher* hasher = nullptr;
  CUcontext context = nullptr;
  Lane lane;
  std::uint32_t kernel = 0;
  std::uint32_t operation = 0;
  wire::Parameter lists{};
};

class Backlog {
 public:
  // Before an event is queued: takes the hashes that it could spoil.
  void make_way(const Author& author, Reach& reach);
  // After it is queued. PyTorch splits lists of tensors over several launches of one kernel, whose arguments
  // keep naming those that are done. Each is hashed once, for its first launch, so the thread holds those
  // hashes back until the operation ends.
  void add(const Author& author, std::span<const hashing::Region> regions);
  // These are hashed only if the operation goes on to queue more work.
  void add_workspaces(const Author& author, std::span<const hashing::Region> regions);
  void end_operation();
  void flush();

 private:
  void release();
  void queue(const Author& author, std::span<const hashing::Region> regions);
  void take_all();

  SpinLock mutex_;
  Author author_;  // The latest.
  std::vector<hashing::Region> regions_;
  std::vector<hashing::Region> taken_;
};

}  // namespace lastbit::drift::recorder
