// Lets threads share a device, and lets one have it alone to take a time.
#pragma once

#include <mutex>
#include <shared_mutex>

namespace lastbit::sparse {

class Turnstile {
 public:
  [[nodiscard]] std::shared_lock<std::shared_mutex> share() {
    const std::scoped_lock queued(entrance_);
    return std::shared_lock(inside_);
  }
  [[nodiscard]] std::unique_lock<std::shared_mutex> take() {
    const std::scoped_lock queued(entrance_);
    return std::unique_lock(inside_);
  }

 private:
  // Held while waiting, so that those who share cannot keep out for ever one who would be alone.
  std::mutex entrance_;
  std::shared_mutex inside_;
};

}  // namespace lastbit::sparse
