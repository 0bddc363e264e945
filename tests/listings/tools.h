// Whether the programs that `inspect` needs are here.
#pragma once

#include "support/process.h"
#include "targets/cuda/toolkit.h"

namespace lastbit::test {

inline bool has_llvm_tool() { return std::filesystem::exists(helper_path("lastbit-llvm")); }

inline bool has_sass_tools() {
  return find_toolkit_program("nvcc") &&
         (find_toolkit_program("nvdisasm") || std::filesystem::exists(helper_path("tools/nvdisasm")));
}

}  // namespace lastbit::test
