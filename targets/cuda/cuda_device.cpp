#include <fmt/core.h>

#include <array>

#include "support/shared_library.h"
#include "targets/cuda/cuda.h"

namespace lastbit {
namespace {

// The few declarations of cuda.h that are needed. Handles and device addresses are all 64-bit words.
using Status = int;
using Handle = void*;
constexpr Status out_of_memory = 2;
constexpr Status first_kernel_fault = 700;  // CUDA_ERROR_ILLEGAL_ADDRESS
constexpr Status last_kernel_fault = 719;   // CUDA_ERROR_LAUNCH_FAILED
constexpr int multiprocessor_count = 16;
constexpr int capability_major = 75;
constexpr int capability_minor = 76;

struct Driver {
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
  Status (*release)(int) = library["cuDevicePrimaryCtxRelease_v2"];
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
                   const void**, void**) = library["cuLaunchKernel"];
};

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

void check(Status status, std::string_view doing) {
  if (status == 0) return;
  const char* text = nullptr;
  driver().error_text(status, &text);
  const std::string reason =
      fmt::format("{} (CUDA error {})", text == nullptr ? "unknown error" : text, status);
  if (status >= first_kernel_fault && status <= last_kernel_fault)
    throw DeviceFault("lost its GPU: " + reason);
  throw Unavailable(fmt::format("the CUDA driver could not {}: {}{}", doing, reason,
                                status == out_of_memory ? "; free some GPU memory" : ""));
}

int started_device_count() {
  check(driver().init(0), "start");
  int count = 0;
  check(driver().count(&count), "count the GPUs");
  return count;
}

class CudaModule final : public Module {
 public:
  explicit CudaModule(const std::string& binary) {
    check(driver().load(&handle_, binary.data()), "load a module");
  }
  CudaModule(const CudaModule&) = delete;
  CudaModule& operator=(const CudaModule&) = delete;
  ~CudaModule() override { driver().unload(handle_); }

  [[nodiscard]] Kernel kernel(const std::string& name) const override {
    Handle function = nullptr;
    check(driver().function(&function, handle_, name.c_str()), "find the kernel " + name);
    return Kernel([function](Grid grid, const void* parameters) {
      check(
          driver().launch(function, grid.blocks, 1, 1, grid.threads, 1, 1, 0, nullptr, &parameters, nullptr),
          "launch a kernel");
    });
  }

 private:
  Handle handle_ = nullptr;
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int index) {
    const int count = started_device_count();
    if (index >= count) {
      throw Unavailable(fmt::format("there is no GPU {}; this machine has {}", index, plural(count, "GPU")));
    }
    check(driver().device(&device_, index), "open the GPU");
    std::array<char, 256> name{};
    check(driver().name(name.data(), name.size(), device_), "name the GPU");
    int version = 0;
    check(driver().version(&version), "give its version");
    info_ = {.name = name.data(),
             .driver = fmt::format("driver for CUDA {}.{}", version / 1000, version % 1000 / 10),
             .architecture = fmt::format("sm_{}{}", attribute(capability_major), attribute(capability_minor)),
             .units = static_cast<unsigned>(attribute(multiprocessor_count))};
    Handle context = nullptr;
    check(driver().retain(&context, device_), "make a context");
    check(driver().set_current(context), "use its context");
  }
  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;
  ~CudaDevice() override { driver().release(device_); }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<Module> load(const std::string& binary) override {
    return std::make_unique<CudaModule>(binary);
  }

  Buffer allocate(std::size_t bytes) override {
    void* address = nullptr;
    check(driver().allocate(&address, std::max<std::size_t>(bytes, 1)), "allocate " + plural(bytes, "byte"));
    return {address, [](void* own) { driver().free(own); }};
  }

  void copy_in(void* to, const void* from, std::size_t bytes) override {
    if (bytes != 0) check(driver().copy_in(to, from, bytes), "copy to the GPU");
  }
  void copy_out(void* to, const void* from, std::size_t bytes) override {
    if (bytes != 0) check(driver().copy_out(to, from, bytes), "copy from the GPU");
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes != 0) check(driver().copy(to, from, bytes), "copy on the GPU");
  }
  void fill(void* to, std::uint8_t byte, std::size_t bytes) override {
    if (bytes != 0) check(driver().fill(to, byte, bytes), "fill memory");
  }
  void wait() override { check(driver().synchronize(), "wait for the GPU"); }

 private:
  [[nodiscard]] int attribute(int which) const {
    int value = 0;
    check(driver().attribute(&value, which, device_), "describe the GPU");
    return value;
  }

  int device_ = 0;
  DeviceInfo info_;
};

}  // namespace

int cuda_device_count() {
  try {
    return started_device_count();
  } catch (const Unavailable&) {
    return 0;
  }
}

std::unique_ptr<Device> open_cuda(int index) { return std::make_unique<CudaDevice>(index); }

}  // namespace lastbit
