// The few declarations of cuda.h that are needed. Handles and device addresses are all 64-bit words.
#pragma once

#include "support/shared_library.h"
#include "targets/gpu/driver.h"

namespace lastbit {

// Loads the driver. Throws Unavailable if there is none.
struct CudaCalls {
  using Status = Driver::Status;
  using Handle = Driver::Handle;

  // Attributes of a device.
  static constexpr int multiprocessor_count = 16;
  static constexpr int capability_major = 75;
  static constexpr int capability_minor = 76;

  SharedLibrary library = SharedLibrary::first_of(
      {"libcuda.so.1"}, "no NVIDIA GPU driver was found (libcuda.so.1); install it, or use --target cpu");

  Status (*init)(unsigned) = library["cuInit"];
  Status (*version)(int*) = library["cuDriverGetVersion"];
  Status (*error_text)(Status, const char**) = library["cuGetErrorString"];
  Status (*count)(int*) = library["cuDeviceGetCount"];
  Status (*device)(int*, int) = library["cuDeviceGet"];
  Status (*name)(char*, int, int) = library["cuDeviceGetName"];
  Status (*attribute)(int*, int, int) = library["cuDeviceGetAttribute"];
  Status (*retain)(Handle*, int) = library["cuDevicePrimaryCtxRetain"];
  Status (*set_current)(Handle) = library["cuCtxSetCurrent"];
  Status (*synchronize)() = library["cuCtxSynchronize"];
  Status (*load)(Handle*, const void*) = library["cuModuleLoadData"];
  Status (*unload)(Handle) = library["cuModuleUnload"];
  Status (*function)(Handle*, Handle, const char*) = library["cuModuleGetFunction"];
  Status (*allocate)(void**, std::size_t) = library["cuMemAlloc_v2"];
  Status (*free)(void*) = library["cuMemFree_v2"];
  Status (*copy_in)(void*, const void*, std::size_t) = library["cuMemcpyHtoD_v2"];
  Status (*copy_out)(void*, const void*, std::size_t) = library["cuMemcpyDtoH_v2"];
  Status (*copy)(void*, const void*, std::size_t) = library["cuMemcpyDtoD_v2"];
  Status (*fill)(void*, unsigned char, std::size_t) = library["cuMemsetD8_v2"];
  Status (*launch)(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,
                   void**, void**) = library["cuLaunchKernel"];
};

}  // namespace lastbit
