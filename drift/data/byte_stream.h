// Reads part of a file from its start to its end, inflating it if need be.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "support/files.h"

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib's name.

namespace lastbit::drift {

struct Extent {
  Path file;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;  // In the file.
  bool is_deflated = false;
};

// Throws InputError, and leaves it to the caller to name the file.
class ByteStream {
 public:
  explicit ByteStream(Extent extent);

  // Refuses the file as truncated if it has fewer.
  void read(char* into, std::size_t count);
  std::string take(std::size_t count);

 private:
  std::size_t read_stored(char* into, std::size_t most);
  std::size_t inflate_some(char* into, std::size_t most);

  Extent left_;
  Descriptor file_;
  std::shared_ptr<z_stream_s> inflater_;
  std::string packed_;
};

}  // namespace lastbit::drift
