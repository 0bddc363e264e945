// The part of a device that works in the host's own memory, and finishes each launch before it returns.
#pragma once

#include <cstdlib>
#include <cstring>
#include <utility>

#include "support/errors.h"
#include "support/text.h"
#include "targets/device.h"

namespace lastbit {

class HostMemory : public Device {
 public:
  explicit HostMemory(DeviceInfo info) : info_(std::move(info)) {}

  [[nodiscard]] const DeviceInfo& info() const final { return info_; }

  Buffer allocate(std::size_t bytes) final {
    constexpr std::size_t line = 64;
    Buffer buffer(std::aligned_alloc(line, ((bytes / line) + 1) * line), std::free);
    if (!buffer) throw NoRoom("the host has no room for " + plural(bytes, "byte"));
    return buffer;
  }

  void copy_in(void* to, const void* from, std::size_t bytes) final {
    if (bytes != 0) std::memcpy(to, from, bytes);
  }
  void copy_out(void* to, const void* from, std::size_t bytes) final { copy_in(to, from, bytes); }
  void copy(void* to, const void* from, std::size_t bytes) final { copy_in(to, from, bytes); }
  void fill(void* to, std::uint8_t byte, std::size_t bytes) final {
    if (bytes != 0) std::memset(to, byte, bytes);
  }
  void wait() final {}

 private:
  DeviceInfo info_;
};

}  // namespace lastbit
