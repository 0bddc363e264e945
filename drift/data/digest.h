// A hash of content that arrives a piece at a time.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "support/hash.h"

namespace lastbit::drift {

// It depends on how the content is divided, so callers divide it by the content alone.
class Digest {
 public:
  void add(std::string_view piece) {
    if (size_ + piece.size() >= largest_pending) return fold(piece);
    std::copy_n(piece.data(), piece.size(), &pending_[size_]);
    size_ += piece.size();
  }
  // One piece, of a mark and the bytes of a value. A log has millions.
  void add(char mark, double value) {
    pending_[size_++] = mark;
    add({reinterpret_cast<const char*>(&value), sizeof value});
  }
  [[nodiscard]] std::string text() const { return hash_of({pending_.data(), size_}); }

 private:
  static constexpr std::size_t largest_pending = std::size_t{1} << 16U;

  void fold(std::string_view piece) {
    const std::string hash = hash_of(pending_.substr(0, size_).append(piece));
    size_ = hash.copy(pending_.data(), hash.size());
  }

  std::string pending_ = std::string(largest_pending, '\0');
  std::size_t size_ = 0;
};

// The `digest` of a result.
inline std::string digest_of(const Strings& parts) { return hash_of_all(parts).substr(0, 16); }

}  // namespace lastbit::drift
