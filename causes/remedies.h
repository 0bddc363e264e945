// What a user can do about each kind of cause, in the terms of the tools that they have.
#pragma once

#include <string>

#include "reports/model/result.h"
#include "targets/backend.h"

namespace lastbit {

// What builds the code at fault. It decides which flags and functions a remedy may name.
enum class Toolchain : std::uint8_t {
  host,  // GCC or Clang, for a CPU.
  nvidia,
  clang_gpu,
  triton,
  pytorch,  // One of its own kernels, which the user does not compile.
  xla,
  cusparse,
  cub,
  library,  // Any other code that the user does not compile.
  source,   // C++ whose flags are not the problem.
  unknown,
};

Toolchain toolchain_of(CompilerFamily family);
// For compiled code, from its language and the source line that it names, if any.
Toolchain toolchain_of(Language language, const std::string& location);
// For a kernel of a CUDA program, which may be the user's or a library's.
Toolchain toolchain_of_kernel(const std::string& symbol, const std::string& location);

// How to stop a cause of this kind from changing a result; empty if there is no general way.
std::string remedy_for(CauseKind kind, Toolchain toolchain);

}  // namespace lastbit
