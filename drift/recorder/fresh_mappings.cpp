#include "drift/recorder/recorder.h"

namespace lastbit::drift::recorder {

void FreshMappings::create(std::uint64_t handle) {
  const std::scoped_lock lock(mutex_);
  handles_.insert(handle);
}

void FreshMappings::share(std::uint64_t handle) {
  const std::scoped_lock lock(mutex_);
  handles_.erase(handle);
}

void FreshMappings::map(std::uint64_t handle, std::uint64_t address, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  mappings_[address] = {handle, size};
}

bool FreshMappings::take(std::uint64_t address, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  std::uint64_t fresh = 0;
  auto mapping = mappings_.lower_bound(address);
  for (; mapping != mappings_.end() && mapping->first - address < size; mapping = mappings_.erase(mapping))
    fresh += handles_.erase(mapping->second.handle) * mapping->second.size;
  return fresh == size;
}

}  // namespace lastbit::drift::recorder
