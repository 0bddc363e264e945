// Content hashes for cache keys.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/text.h"

namespace lastbit {

// 32 hex digits.
std::string hash_of(std::string_view bytes);
// Differs between {"ab", "c"} and {"a", "bc"}.
std::string hash_of_all(const Strings& parts);

// For tables in memory. It is quicker than std::hash.
std::uint64_t short_hash_of(std::string_view bytes);

}  // namespace lastbit
