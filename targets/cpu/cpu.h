// The cpu back end: the host's compiler builds a shared library, and its kernels run on threads.
#pragma once

#include <memory>
#include <string>

#include "targets/compiler.h"
#include "targets/device.h"

namespace lastbit {

// A launch of one block runs on the calling thread, and any thread may make one.
std::unique_ptr<Device> open_cpu(unsigned threads);

// GCC or Clang; `program` is empty for c++.
std::unique_ptr<Compiler> open_host_compiler(const std::string& program);

// The processor's model name.
std::string cpu_model();

}  // namespace lastbit
