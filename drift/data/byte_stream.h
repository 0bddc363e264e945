// Reads part of a file, or a member of a zip archive, from its start to its end.
#pragma once

#include <fstream>
#include <utility>

#include "support/archive.h"
#include "support/errors.h"

namespace lastbit::drift {

struct FilePart {
  Path file;
  std::uint64_t offset = 0;  // In a zip archive, the member's number.
  std::uint64_t size = 0;
  // Set for a member of a zip archive. The members lend one another a reader, since reopening is slow.
  std::shared_ptr<std::optional<Archive>> zip;
};

// Throws InputError, and leaves it to the caller to name the file.
class ByteStream {
 public:
  explicit ByteStream(FilePart extent) : left_(std::move(extent)), file_(left_.file, std::ios::binary) {
    require_readable(left_.file);
    if (left_.zip) zip_ = std::exchange(*left_.zip, std::nullopt);
    if (left_.zip && !zip_) zip_.emplace(left_.file, Archive::Kind::zip);
    zip_ ? zip_->seek(left_.offset) : void(file_.seekg(static_cast<std::streamoff>(left_.offset)));
  }
  ~ByteStream() {
    if (zip_) *left_.zip = std::move(zip_);
  }

  // Refuses the file as truncated if it has fewer.
  void read(char* into, std::size_t count) {
    const bool is_whole =
        count <= left_.size && (zip_ ? count == 0 || zip_->read(into, count) == count
                                     : file_.read(into, static_cast<std::streamsize>(count)).good());
    if (!is_whole) throw InputError("it is truncated");
    left_.size -= count;
    if (char beyond = 0; left_.size == 0 && zip_ && zip_->read(&beyond, 1) != 0)
      throw InputError("its zip directory is damaged");
  }

  std::string take(std::size_t count) {
    std::string bytes(count, '\0');
    read(bytes.data(), count);
    return bytes;
  }

 private:
  FilePart left_;
  std::ifstream file_;
  std::optional<Archive> zip_;
};

}  // namespace lastbit::drift
