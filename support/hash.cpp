#include "support/hash.h"

#include <fmt/core.h>

// Inlined, so that a copied binary needs no libxxhash.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace lastbit {

std::string hash_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.empty() ? "" : bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::uint64_t short_hash_of(std::string_view bytes) {
  return XXH3_64bits(bytes.empty() ? "" : bytes.data(), bytes.size());
}

std::string hash_of_all(const Strings& parts) {
  std::string hashes;
  for (const std::string& part : parts) hashes += hash_of(part);
  return hash_of(hashes);
}

}  // namespace lastbit
