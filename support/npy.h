// NumPy's .npy format, versions 1 to 3 (numpy.lib.format), for arrays of real numbers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/input_stream.h"

namespace lastbit {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyHeader {
  char kind = 'f';  // 'f', 'i' or 'u'
  unsigned item_bytes = 8;
  bool is_big_endian = false;
  std::vector<std::uint64_t> shape;
  std::uint64_t count = 1;  // Saturates at 2^60.

  // "(3, 4)"
  [[nodiscard]] std::string shape_text() const;
};

// Both throw InputError. An array of objects is refused, never unpickled.
NpyHeader read_npy_header(InputStream& input);
double read_npy_item(InputStream& input, const NpyHeader& header);

}  // namespace lastbit
