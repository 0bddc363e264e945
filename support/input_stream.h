// Reads a data file of any size a piece at a time, as people save it: compressed or not, in UTF-8 or UTF-16,
// with any line endings.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/archive.h"

namespace lastbit {

// Every function throws InputError naming the file.
class InputStream {
 public:
  // Given an ending, the file may also be a tar archive, in which NAME/NAME with that ending is what is read.
  explicit InputStream(const Path& path, std::string_view ending_in_tar = "");

  // The next bytes, which stay unread. Fewer at the end of the file.
  std::string_view peek(std::size_t count);
  // A view lasts until the next call.
  std::string_view bytes(std::size_t count);
  // Without its ending. Refuses a line that is longer than `longest`.
  std::optional<std::string_view> line(std::size_t longest);

  [[nodiscard]] std::uint64_t bytes_read() const { return consumed_; }
  // Says "FILE:LINE: problem" of the last line, or "FILE: problem" if none was read.
  [[noreturn]] void refuse(std::string_view problem) const;

 private:
  bool read_more();

  std::string name_;
  std::optional<Archive> file_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::uint64_t consumed_ = 0;
  std::uint64_t line_number_ = 0;
};

// Part of the user's file, made fit for a message.
std::string excerpt(std::string_view text);

}  // namespace lastbit
