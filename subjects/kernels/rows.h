// The parameters of the kernel of a function that takes whole rows.
#pragma once

#include "subjects/kernels/words.h"

namespace lastbit::kernels {

// A matrix product has so many rows and columns.
constexpr U32 product_side = 128;

// Strides are in bytes.
struct RowParameters {
  const void* a;
  const void* b;
  void* results;  // Of a quantizer, its scales.
  U32 rows;
  U32 length;
  U32 stride;
  void* codes;
  U32 result_stride;
  U32 code_stride;
};

}  // namespace lastbit::kernels
