// The recorder runs between two of the program's launches, when little of its own is in the cache. These keep
// that short.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <thread>

namespace lastbit::drift::recorder {

// For what is held briefly, and seldom wanted by two threads. It costs one atomic operation, where a mutex
// costs two.
class SpinLock {
 public:
  void lock() {
    while (is_held_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
  }
  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_held_ = false;
};

// Remembers one value for each group of keys, at the price of one line of the cache. No key is 0.
template <class Value, unsigned Bits>
class Recent {
 public:
  // Null if it is not there.
  Value* find(std::uint64_t key) {
    Entry& entry = entry_for(key);
    return entry.key == key && key != 0 ? &entry.value : nullptr;
  }
  Value& keep(std::uint64_t key, Value value) { return (entry_for(key) = {key, std::move(value)}).value; }
  void forget(std::uint64_t key) { entry_for(key).key = 0; }

  // Never freed: a program's destructors call CUDA after ours ran.
  static Recent& of_this_thread() {
    thread_local auto* const own = new Recent;
    return *own;
  }

 private:
  struct Entry {
    std::uint64_t key = 0;
    Value value{};
  };

  Entry& entry_for(std::uint64_t key) { return entries_[(key * 0x9e3779b97f4a7c15U) >> (64 - Bits)]; }

  std::array<Entry, std::size_t{1} << Bits> entries_{};
};

}  // namespace lastbit::drift::recorder
