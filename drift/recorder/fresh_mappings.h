// Tells which memory from cuMemMap is fresh: made by cuMemCreate, and never yet open to anyone. Any thread
// may call it.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>

namespace lastbit::drift::recorder {

class FreshMappings {
 public:
  void create(std::uint64_t handle);
  void share(std::uint64_t handle);
  void map(std::uint64_t handle, std::uint64_t address, std::uint64_t size);
  // Whether all of the range was fresh. From now on, none of it is.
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

}  // namespace lastbit::drift::recorder
