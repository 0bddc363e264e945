// A worker's signs of life.
#pragma once

#include <atomic>
#include <cstdint>

namespace lastbit {

// Signs of life, in memory that the worker and its watcher share. Any thread may touch it.
struct Heartbeat {
  std::atomic<std::uint64_t> done = 0;
  std::atomic<std::uint64_t> total = 0;
  std::atomic<std::uint64_t> beats = 0;
  // True while the user's code may be running. At other times the worker gets ten minutes a step.
  std::atomic<bool> timed = false;

  void start(std::uint64_t work) {
    done = 0;
    total = work;
    ++beats;
  }
  void advance(std::uint64_t work) {
    done += work;
    ++beats;
  }
};

// Marks the time during which the user's code may run, so that the timeout applies; or within that,
// a time when it does not.
class TimeoutScope {
 public:
  explicit TimeoutScope(Heartbeat& heartbeat, bool is_timed = true) : heartbeat_(heartbeat) {
    ++heartbeat_.beats;
    heartbeat_.timed = is_timed;
  }
  TimeoutScope(const TimeoutScope&) = delete;
  TimeoutScope& operator=(const TimeoutScope&) = delete;
  ~TimeoutScope() {
    ++heartbeat_.beats;
    heartbeat_.timed = was_timed_;
  }

 private:
  Heartbeat& heartbeat_;
  bool was_timed_ = heartbeat_.timed;
};

}  // namespace lastbit
