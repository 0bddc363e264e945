// A vector that the user saved, with how much of each value the saving kept.
#pragma once

#include <string>
#include <vector>

#include "support/files.h"
#include "support/sendable.h"

namespace lastbit::sparse {

struct SavedVector {
  std::vector<double> values;
  std::vector<double> slack;  // How far each may lie from the value that was saved.
  std::string precision;      // "3 decimals", "6 digits", "f32"
  bool could_be_f32 = false;
};
LASTBIT_SENDABLE(SavedVector, values, slack, precision, could_be_f32)

// Text, .npy or Matrix Market, gzipped or not. Throws InputError unless it holds `length` values. They may be
// infinite or NaN.
SavedVector read_vector(const Path& path, int length);

}  // namespace lastbit::sparse
