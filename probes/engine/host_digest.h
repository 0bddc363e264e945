// The digest of results that lie in the host's memory.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace lastbit {

// The sum of kernels::digest_of_result over `count` results of `bytes` each, the first of which has `index`.
std::uint64_t digest_of_results(std::uint64_t index, const void* results, unsigned bytes,
                                std::uint64_t count);

// A sum with a part missing says nothing.
inline std::optional<std::uint64_t> sum_of_digests(std::optional<std::uint64_t> one,
                                                   std::optional<std::uint64_t> other) {
  return one && other ? std::optional(*one + *other) : std::nullopt;
}

// The digest as the text that a report holds.
std::string digest_text(std::uint64_t digest);

}  // namespace lastbit
