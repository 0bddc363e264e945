// The parameters of the sweep's kernels, as both the host and the device see them.
#pragma once

#include "probes/kernels/inputs.h"

namespace lastbit::kernels {

// A subject's map works through whole blocks of this many inputs, so that the host runs one loop body only.
constexpr U32 map_block = 64;
constexpr U32 threads_per_block = 256;

struct MapParameters {
  const void* a;
  const void* b;
  void* results;
  U32 count;
  U32 lane;         // Of a packed subject.
  U32* lane_count;  // If not null, receives how many there are.
  const void* c;
};

struct SummariseParameters {
  const void* a;  // Each tile's first operands.
  const void* b;
  TileSummary* summaries;
  U32 count;
  U32 length;
  U32 lane;
};

struct Tally {
  U64 count[cell_count];
  U64 least_inverted[cell_count];  // The complement of the least index, so that zero means none.
  U64 digest;                      // See digest.h.
};

// Marks a tile, in a list of those to check one result at a time, whose term is in the digest already.
constexpr U32 is_digested = 1U << 31U;

// Item i of a checker kernel is the input with index start + i * spacing or, given a list of tiles, input
// i % length of tile tiles[i / length].
struct CheckParameters {
  Problem problem;
  Inputs inputs;
  U64 start;
  U32 spacing;
  U32 length;
  U32 count;
  U32* tiles;
  U32* tile_count;
  void* a;
  void* b;
  const void* results;
  const TileSummary* summaries;
  Tally* tally;
};

}  // namespace lastbit::kernels
