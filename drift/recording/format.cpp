#include "drift/recording/format.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace lastbit::drift::wire {

void add_record(std::string& records, Type type, std::string_view head, std::string_view tail) {
  const Record record{type, static_cast<std::uint32_t>(head.size() + tail.size())};
  records.append(bytes_of(record)).append(head).append(tail);
}

std::uint64_t checksum_of(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string chunk_of(std::uint64_t process, std::string_view records) {
  return std::string(bytes_of(Chunk{process, records.size(), checksum_of(records)})).append(records);
}

std::string file_header() { return std::string(magic).append(bytes_of(version)); }

}  // namespace lastbit::drift::wire
