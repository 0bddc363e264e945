// The parameters of the sweep's kernels, as both the host and the device see them.
#pragma once

#include "probes/kernels/inputs.h"
#include "subjects/kernels/parameters.h"

namespace lastbit::kernels {

struct CellCounts {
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
  CellCounts* tally;
};

}  // namespace lastbit::kernels
