// The cpu back end: the host's compiler builds a shared library, and its kernels run on threads.
#pragma once

#include <memory>
#include <string>

#include "targets/compiler.h"
#include "targets/device.h"

namespace lastbit {

// How a binary asks its kernels to be run.
enum class StartUp : std::uint8_t {
  as_loaded,  // In whatever mode its constructors and its libraries' leave.
  flushes,
  keeps_subnormals,
};

// A launch of one block runs on the calling thread, and any thread may make one.
std::unique_ptr<Device> open_cpu(unsigned threads);

// GCC or Clang; `program` is empty for c++.
std::unique_ptr<Compiler> open_host_compiler(const std::string& program);

// The processor's model name.
std::string cpu_model();

// IEEE 754's exception flags.
struct RaisedFlags {
  bool overflow = false;
  bool underflow = false;
  bool invalid = false;
};

// Kernels of one block that `launches` starts on the cpu run in this rounding mode of <cfenv>, such as
// FE_UPWARD. Returns the flags that they raised.
RaisedFlags run_in_rounding_mode(int mode, const std::function<void()>& launches);

}  // namespace lastbit
