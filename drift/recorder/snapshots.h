// Saves what some launches find in memory, so that lastbit can run them again in a process of its own. The
// hash kernel makes the copies, so nothing waits, and the program's results do not change.
#pragma once

#include <list>
#include <map>
#include <mutex>

#include "drift/recorder/kernels.h"
#include "drift/recording/snapshot.h"

namespace lastbit::drift::recorder {

// Any thread may call it.
class Snapshots {
 public:
  explicit Snapshots(Allocations& allocations);

  [[nodiscard]] bool is_any_wanted() const { return !wanted_.empty(); }
  // Counts the launch. If it is wanted and there is room, gives each region a place for its copy. The
  // snapshot has its configuration, bus and arguments.
  void consider(const LoadedKernel& kernel, Snapshot snapshot, Reach& reach);
  // Writes those whose copies have all arrived.
  void save();

 private:
  struct Pending {
    Path folder;
    Snapshot snapshot;
    std::shared_ptr<const std::string> cubin;
    std::vector<char*> copies;  // Each is a CopyHead, and then the bytes.
  };

  Allocations& allocations_;
  Path root_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> wanted_;  // The round of each.
  std::mutex mutex_;
  std::map<std::uint64_t, std::uint64_t> launch_counts_;
  std::uint64_t room_;
  std::list<Pending> pending_;
};

}  // namespace lastbit::drift::recorder
