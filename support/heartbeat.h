// A worker's signs of life.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <utility>

namespace lastbit {

// Signs of life, in memory that the worker and its watcher share. Any thread may touch it.
struct Heartbeat {
  std::atomic<std::uint64_t> done = 0;
  std::atomic<std::uint64_t> total = 0;
  std::atomic<std::uint64_t> beats = 0;
  // The threads on which the user's code may be running. With none, the worker gets ten minutes a step.
  std::atomic<int> timed = 0;

  [[nodiscard]] double fraction() const {
    return std::min(1.0, static_cast<double>(done) / std::max(1.0, static_cast<double>(total)));
  }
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

// Marks the time during which the user's code may run on this thread, so that the timeout applies; or within
// that, a time when it does not.
class TimeoutScope {
 public:
  explicit TimeoutScope(Heartbeat& heartbeat, bool is_timed = true) : heartbeat_(heartbeat) { set(is_timed); }
  TimeoutScope(const TimeoutScope&) = delete;
  TimeoutScope& operator=(const TimeoutScope&) = delete;
  ~TimeoutScope() { set(was_timed_); }

 private:
  void set(bool is_timed) {
    ++heartbeat_.beats;
    heartbeat_.timed +=
        static_cast<int>(is_timed) - static_cast<int>(std::exchange(is_thread_timed, is_timed));
  }

  static inline thread_local bool is_thread_timed = false;
  Heartbeat& heartbeat_;
  bool was_timed_ = is_thread_timed;
};

}  // namespace lastbit
