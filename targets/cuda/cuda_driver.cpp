#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "targets/cuda/cuda.h"
#include "targets/cuda/driver_calls.h"

namespace lastbit {
namespace {

constexpr int supports_memory_pools = 115;  // An attribute of a device.
constexpr int release_threshold = 4;        // And one of a pool.
// NOLINTNEXTLINE(performance-no-int-to-ptr): CU_STREAM_PER_THREAD
const auto per_thread_stream = reinterpret_cast<Driver::Handle>(2);

struct LaneCalls;
const LaneCalls& lane_calls();

// The same calls on the calling thread's default stream. None of them waits for another thread's work.
struct LaneCalls : CudaCalls {
  LaneCalls() {
    copy_in = library["cuMemcpyHtoD_v2_ptds"];
    copy = library["cuMemcpyDtoD_v2_ptds"];
    fill = library["cuMemsetD8_v2_ptds"];
    launch = library["cuLaunchKernel_ptsz"];
    synchronize = [] { return lane_calls().wait_for(per_thread_stream); };
    allocate = [](void** to, std::size_t bytes) { return lane_calls().take(to, bytes, per_thread_stream); };
    free = [](void* address) { return lane_calls().give_back(address, per_thread_stream); };
    // The wait comes first, so that it is not spent in the driver's staging of pageable memory.
    copy_out = [](void* to, const void* from, std::size_t bytes) {
      const Status status = lane_calls().synchronize();
      return status != 0 ? status : lane_calls().download(to, from, bytes);
    };
  }

  Status (*wait_for)(Handle) = library["cuStreamSynchronize"];
  Status (*take)(void**, std::size_t, Handle) = library["cuMemAllocAsync"];
  Status (*give_back)(void*, Handle) = library["cuMemFreeAsync"];
  Status (*download)(void*, const void*, std::size_t) = library["cuMemcpyDtoH_v2_ptds"];
  Status (*pool_of)(Handle*, int) = library["cuDeviceGetDefaultMemPool"];
  Status (*set_in_pool)(Handle, int, void*) = library["cuMemPoolSetAttribute"];
};

const LaneCalls& lane_calls() {
  static const LaneCalls loaded;
  return loaded;
}

thread_local bool is_in_lane = false;

const CudaCalls& cu() {
  static const CudaCalls loaded;
  return is_in_lane ? lane_calls() : loaded;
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
    int has_pools = 0;
    if (cu().attribute(&has_pools, supports_memory_pools, device) == 0 && has_pools != 0)
      info.lanes = std::max(1U, info.units / 10);
    return cu().set_current(context);
  }

  [[nodiscard]] Status enter_lane(int index) const override {
    is_in_lane = true;
    DeviceInfo info;
    int device = 0;
    Handle pool = nullptr;
    // Otherwise the pool returns its memory at each wait.
    std::uint64_t kept = ~std::uint64_t{0};
    for (const Status status :
         {use(index, info), cu().device(&device, index), lane_calls().pool_of(&pool, device)}) {
      if (status != 0) return status;
    }
    return lane_calls().set_in_pool(pool, release_threshold, &kept);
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

void* cuda_stream() { return is_in_lane ? per_thread_stream : nullptr; }

}  // namespace lastbit
