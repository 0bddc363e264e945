#include <fmt/core.h>

#include <array>

#include "targets/cuda/cuda.h"
#include "targets/cuda/driver_calls.h"

namespace lastbit {
namespace {

const CudaCalls& cu() {
  static const CudaCalls loaded;
  return loaded;
}

std::string architecture_of(int device) {
  int major = 0;
  int minor = 0;
  cu().attribute(&major, CudaCalls::capability_major, device);
  cu().attribute(&minor, CudaCalls::capability_minor, device);
  return fmt::format("sm_{}{}", major, minor);
}

class CudaDriver final : public Driver {
 public:
  [[nodiscard]] std::string vendor() const override { return "CUDA"; }
  [[nodiscard]] std::string error_text(Status status) const override {
    const char* text = nullptr;
    cu().error_text(status, &text);
    return text == nullptr ? "unknown error" : text;
  }

  Status start(int& count) const override {
    const Status status = cu().init(0);
    return status != 0 ? status : cu().count(&count);
  }

  // The primary context lasts until the process ends.
  Status use(int index, DeviceInfo& info) const override {
    int device = 0;
    int version = 0;

    int units = 0;
    std::array<char, 256> name{};
    Handle context = nullptr;
    for (const Status status :
         {cu().device(&device, index), cu().name(name.data(), name.size(), device), cu().version(&version),

          cu().attribute(&units, CudaCalls::multiprocessor_count, device), cu().retain(&context, device)}) {
      if (status != 0) return status;
    }
    info = {.name = name.data(),
            .driver = fmt::format("driver for CUDA {}.{}", version / 1000, version % 1000 / 10),
            .architecture = architecture_of(device),
            .units = static_cast<unsigned>(units)};
    return cu().set_current(context);
  }

  [[nodiscard]] Status synchronize() const override { return cu().synchronize(); }

  Status load(Handle& module, const void* binary) const override { return cu().load(&module, binary); }
  void unload(Handle module) const override { cu().unload(module); }
  Status function(Handle& function, Handle module, const char* name) const override {
    return cu().function(&function, module, name);
  }
  [[nodiscard]] void* end_of_extra() const override { return nullptr; }
  Status launch(Handle function, Grid grid, void** extra) const override {
    return cu().launch(function, grid.blocks, 1, 1, grid.threads, 1, 1, 0, nullptr, nullptr, extra);
  }

  Status allocate(Buffer& buffer, std::size_t bytes) const override {
    void* address = nullptr;
    const Status status = cu().allocate(&address, bytes);
    buffer = {address, [](void* own) { cu().free(own); }};
    return status;
  }
  Status copy_in(void* to, const void* from, std::size_t bytes) const override {
    return cu().copy_in(to, from, bytes);
  }
  Status copy_out(void* to, const void* from, std::size_t bytes) const override {
    return cu().copy_out(to, from, bytes);
  }
  Status copy(void* to, const void* from, std::size_t bytes) const override {
    return cu().copy(to, from, bytes);
  }
  Status fill(void* to, std::uint8_t byte, std::size_t bytes) const override {
    return cu().fill(to, byte, bytes);
  }
};

const CudaDriver driver;

}  // namespace

int cuda_device_count() {
  try {
    return count_gpus(driver);
  } catch (const Unavailable&) {
    return 0;
  }
}

Strings cuda_architectures() {
  Strings architectures;
  for (int index = 0, count = count_gpus(driver); index < count; ++index) {
    int device = 0;
    cu().device(&device, index);
    append_once(architectures, architecture_of(device));
  }
  if (architectures.empty()) throw Unavailable("the NVIDIA driver finds no GPU");
  return architectures;
}

std::unique_ptr<Device> open_cuda(int index) { return open_gpu(driver, index); }

}  // namespace lastbit
