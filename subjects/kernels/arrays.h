// The parameters of the kernels in arrays.cu.
#pragma once

#include "subjects/kernels/parameters.h"

namespace lastbit::kernels {

// Writes out the inputs of whole tiles or, with no `a`, those that follow `start`.
struct ExpandParameters {
  const void* a;  // Each tile's first operands.
  const void* b;
  void* all_a;
  void* all_b;  // Null for a function of one operand.
  U32 bytes;    // 2 or 4.
  U32 start;
  U32 tile_shift;
  U32 count;
  U32 room;  // The inputs are repeated up to this many.
};

struct CondenseParameters {
  const void* results;
  TileSummary* summaries;
  U32 bytes;
  U32 tiles;
  U32 length;
};

// As EnumerateParameters describes its marks.
struct MarkParameters {
  const void* results;
  const void* others;
  U32* marks;
  U32 bytes;
};

}  // namespace lastbit::kernels
