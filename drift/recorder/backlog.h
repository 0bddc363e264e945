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
};

class Backlog {
 public:
  // Before an event is queued: takes the hashes that it could spoil. PyTorch splits a list of tensors over
  // several launches of one kernel, whose arguments from `list` on name them, and keep naming them when they
  // are done. Such a slot is left to the hash that waits already.
  void make_way(const Author& author, Reach& reach, wire::Parameter list);
  // After it is queued.
  void add(const Author& author, std::span<const hashing::Region> regions);
  void flush();

 private:
  void take_all();

  SpinLock mutex_;
  Author author_;  // The latest.
  std::vector<hashing::Region> regions_;
  std::vector<hashing::Region> taken_;
  std::size_t first_of_author_ = 0;
};

}  // namespace lastbit::drift::recorder
