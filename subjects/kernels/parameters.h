// The parameters of the kernels that the adapters make, as both the host and the device see them.
#pragma once

#include "subjects/kernels/words.h"

namespace lastbit::kernels {

// A tile is an aligned run of consecutive values of the last operand. Its first input often stands alone (it
// is exact, or a tie), and the results for the rest are usually all equal or evenly spaced.
// A tile is an aligned run of consecutive values of the last operand. Its first input often stands alone (it
// is exact, or a tie), and the results for the rest are usually all equal or evenly spaced.
struct TileSummary {
  U64 first;
  U64 second;
  U64 stride;   // From each result after the first to the next.
  U64 regular;  // Nonzero if every one of those results keeps to the stride.
};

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

// A formula's rows come in whole blocks of this many. Number k of row i is at [k * count + i].
constexpr U32 formula_block = 1024;
constexpr U32 most_numbers = 24;
// Stands for each result of a row on which the function threw. As an f64 it is a signalling NaN, which no
// arithmetic gives.
constexpr U64 thrown_mark = 0xfff4'7468'7265'7721;

enum class NumberKind : U8 { f64, f32, f16, bf16, i32, u32, i64, u64, truth };

struct FormulaShape {
  U32 inputs;
  U32 outputs;
  NumberKind input_kinds[most_numbers];
  NumberKind output_kinds[most_numbers];
};

struct FormulaParameters {
  const U64* inputs;
  U64* outputs;
  U32 count;
  FormulaShape* shape;  // If not null, the kernel only fills this in.
  bool rethrows;        // An exception leaves the kernel, instead of a mark in its row.
};

}  // namespace lastbit::kernels
