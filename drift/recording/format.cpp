#include "drift/recording/format.h"

#include <bit>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace lastbit::drift::wire {

void add_record(std::string& records, Type type, std::string_view head, std::string_view tail) {
  const Record record{type, static_cast<std::uint32_t>(head.size() + tail.size())};
  records.append(bytes_of(record)).append(head).append(tail);
}

void add_values(std::string& records, const hashing::Tally& tally, std::uint64_t hash) {
  using namespace hashing::tally;
  const auto& words = tally.words;
  Values values{.hash = hash,
                .declared = static_cast<hashing::Element>(words[elements] & 0xffU),
                .element = static_cast<hashing::Element>(words[elements] >> 8U),
                .any_bits = words[any_bits],
                .squares = std::bit_cast<double>(words[squares])};
  for (unsigned i = 0; i < hashing::sketch_size; ++i) values.sketch.at(i) = std::bit_cast<double>(words[i]);
  const NonFinite others{words[nans],       words[positive_infinities], words[negative_infinities],
                         ~words[first_nan], ~words[first_infinity],     words[first_nan_bits]};
  add_record(records, Type::values, bytes_of(values),
             others.nans + others.infinities() == 0 ? std::string_view() : bytes_of(others));
}

std::uint64_t checksum_of(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string chunk_of(std::uint64_t process, std::string_view records) {
  return std::string(bytes_of(Chunk{process, records.size(), checksum_of(records)})).append(records);
}

std::string file_header() { return std::string(magic).append(bytes_of(version)); }

}  // namespace lastbit::drift::wire
