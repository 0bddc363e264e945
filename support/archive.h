// Reads what is compressed or archived, a piece at a time.
#pragma once

#include <memory>
#include <optional>

#include "support/files.h"

struct archive;  // NOLINT(readability-identifier-naming): libarchive's name.

namespace lastbit {

// Every function throws InputError, and leaves it to the caller to name the file.
class Archive {
 public:
  enum class Kind : std::uint8_t {
    stream,  // One member: the file, less any gzip, bzip2, xz or Zstandard around it.
    tar,     // The same, unless that is a tar archive.
    zip,
  };
  struct Member {
    std::string name;  // Empty for a stream.
    std::uint64_t size = 0;
  };

  Archive(const Path& path, Kind kind);

  // Nothing after the last.
  std::optional<Member> next();
  // Goes to a member of a zip archive. That is quick for the next, and for an earlier one starts again.
  void seek(std::size_t number);
  // Of the member. Zero at its end, by when its checksum has been checked.
  std::size_t read(char* into, std::size_t most);
  [[nodiscard]] bool is_compressed() const;

 private:
  struct Source;
  [[noreturn]] void refuse() const;

  Path path_;
  std::shared_ptr<Source> source_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::size_t passed_ = 0;
};

}  // namespace lastbit
