// The cuda back end. The driver and NVRTC are loaded at run time, so building needs no CUDA.
#pragma once

#include <memory>
#include <string>

#include "targets/backend.h"

namespace lastbit {

// Zero if there is no working driver.
int cuda_device_count();
// Of each device, as "sm_90", without making a context. Throws Unavailable if there is none.
Strings cuda_architectures();
// Makes the device's primary context current on the calling thread.
std::unique_ptr<Device> open_cuda(int index);
// That of the calling thread's lane; null, which is the default stream, if it has none.
void* cuda_stream();

// `library` is empty or "nvrtc" for the installed one, else the path of a libnvrtc.so.
std::unique_ptr<Compiler> open_nvrtc(const std::string& library, const std::string& architecture);
std::optional<Promise> cuda_error_bound(const FunctionRule& rule, const std::string& subject,
                                        bool rounds_correctly);

// nvcc or Clang.
std::unique_ptr<Compiler> open_offline_compiler(const std::string& program, const std::string& architecture);

}  // namespace lastbit
