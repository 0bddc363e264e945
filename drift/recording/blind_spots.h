// What a recording can miss, and which conclusions each gap forbids.
#pragma once

#include <cstdint>
#include <string_view>

namespace lastbit::drift {

// What a blind spot can hide. Each level includes those before it.
enum class Hides : std::uint8_t {
  code,          // Only what a kernel's instructions are.
  fresh_memory,  // Whether the program reads memory that it never wrote.
  writes,        // Changes to device memory. What the host receives is still seen.
  results,       // Bytes that reach the host.
};

// A recording stores the text, so the text of a row never changes.
struct BlindSpot {
  Hides hides;
  std::string_view text;
};

namespace blind {

inline constexpr BlindSpot kernel_code{Hides::code, "the code of some kernels"};
inline constexpr BlindSpot mapped_memory{Hides::fresh_memory,
                                         "what memory from cuMemMap held when it was fresh"};
inline constexpr BlindSpot textures{Hides::writes, "the contents of CUDA arrays"};
inline constexpr BlindSpot graph_kernels{Hides::writes,
                                         "the work of graph nodes that were added or changed by hand"};
inline constexpr BlindSpot stored_pointers{
    Hides::writes, "memory behind pointers that a kernel stored, or that lie in a struct or a large table"};
inline constexpr BlindSpot host_inputs{Hides::writes, "malloc'ed host memory that a kernel may read"};
inline constexpr BlindSpot unknown_memory{Hides::writes, "device memory whose allocation was not seen"};
inline constexpr BlindSpot shared_pointers{
    Hides::results, "managed or pinned memory that a kernel reaches through a pointer stored in memory"};
inline constexpr BlindSpot host_outputs{Hides::results, "malloc'ed host memory that a kernel may write"};
inline constexpr BlindSpot other_context{Hides::results, "memory that belongs to another GPU or context"};
inline constexpr BlindSpot large_pinned{Hides::results, "pinned host memory in allocations of over 2 GiB"};
inline constexpr BlindSpot many_allocations{Hides::results, "more than 4,094 allocations in one launch"};
inline constexpr BlindSpot arrays{Hides::results, "CUDA arrays, which textures and surfaces use"};
inline constexpr BlindSpot graph_nodes{
    Hides::results, "graph nodes that were added or changed by hand, rather than captured"};
inline constexpr BlindSpot other_process{Hides::results, "memory that another process shares"};
inline constexpr BlindSpot other_api{Hides::results, "memory that is shared with a graphics API"};
inline constexpr BlindSpot unknown_source{Hides::results,
                                          "copies from device memory whose allocation was not seen"};
inline constexpr BlindSpot decompression{Hides::results, "what cuMemBatchDecompressAsync writes"};
inline constexpr BlindSpot multicast{Hides::results, "memory that is written through a multicast object"};
inline constexpr BlindSpot old_launches{Hides::results, "kernels launched by a deprecated driver call"};
inline constexpr BlindSpot overrun{Hides::results,
                                   "the rest of the run, as hashes came faster than they could be saved"};

}  // namespace blind

// A text that is not known to hide less may hide results: it may tell of an error, or be from a later
// version.
constexpr Hides what_is_hidden_by(std::string_view text) {
  for (const BlindSpot& spot :
       {blind::kernel_code, blind::mapped_memory, blind::textures, blind::graph_kernels,
        blind::stored_pointers, blind::host_inputs, blind::unknown_memory}) {
    if (spot.text == text) return spot.hides;
  }
  return Hides::results;
}

}  // namespace lastbit::drift
