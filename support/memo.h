// Values that are made when first needed, once, whichever threads ask.
#pragma once

#include <map>
#include <mutex>
#include <optional>

namespace lastbit {

// If `make` throws, the next caller tries again.
template <class Value>
class Once {
 public:
  template <class Make>
  Value& get(Make make) {
    const std::scoped_lock lock(mutex_);
    return value_ ? *value_ : value_.emplace(make());
  }

 private:
  std::mutex mutex_;
  std::optional<Value> value_;
};

// One for each key. Values of different keys can be made at the same time.
template <class Key, class Value>
class Memo {
 public:
  template <class Make>
  Value& get(const Key& key, Make make) {
    std::unique_lock lock(mutex_);
    Once<Value>& once = values_[key];
    lock.unlock();
    return once.get(make);
  }

 private:
  std::mutex mutex_;
  std::map<Key, Once<Value>> values_;
};

}  // namespace lastbit
