// The NVTX ranges that the program has opened.
#pragma once

#include <string_view>

namespace lastbit::drift::recorder {

// The innermost on this thread. Each is empty if there is none.
struct OpenRanges {
  std::string_view programs;
  std::string_view librarys;  // Such as "cub::DeviceReduce::Sum".
};

OpenRanges open_ranges();

}  // namespace lastbit::drift::recorder
