// A hash of content that arrives a piece at a time.
#pragma once

#include <string>
#include <string_view>

#include "support/hash.h"

namespace lastbit::drift {

// It depends on how the content is divided, so callers divide it by the content alone.
class Digest {
 public:
  void add(std::string_view piece) {
    pending_ += piece;
    if (pending_.size() >= largest_pending) pending_ = hash_of(pending_);
  }
  [[nodiscard]] std::string text() const { return hash_of(pending_); }

 private:
  static constexpr std::size_t largest_pending = std::size_t{1} << 16U;

  std::string pending_;
};

// The `digest` of a result.
inline std::string digest_of(const Strings& parts) { return hash_of_all(parts).substr(0, 16); }

}  // namespace lastbit::drift
