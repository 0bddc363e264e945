// The members of a zip archive, Zip64 included (PKWARE's APPNOTE 6.3).
#pragma once

#include <vector>

#include "drift/data/byte_stream.h"

namespace lastbit::drift {

struct ZipMember {
  std::string name;
  Extent extent;
  std::uint64_t size = 0;  // Once inflated.
};

// Throws InputError.
std::vector<ZipMember> zip_members(const Path& path);

}  // namespace lastbit::drift
