#include <fmt/core.h>

#include <array>

#include "support/errors.h"
#include "support/text.h"
#include "targets/gpu/driver.h"

namespace lastbit {
namespace {

constexpr Driver::Status out_of_memory = 2;
constexpr Driver::Status no_device = 100;
constexpr Driver::Status first_kernel_fault = 700;  // An illegal address.
constexpr Driver::Status last_kernel_fault = 719;   // A failed launch.

void check(const Driver& driver, Driver::Status status, std::string_view doing) {
  if (status == 0) return;
  const std::string reason =
      fmt::format("{} ({} error {})", driver.error_text(status), driver.vendor(), status);
  if (status >= first_kernel_fault && status <= last_kernel_fault)
    throw DeviceFault("lost its GPU: " + reason);
  if (status == no_device) throw Unavailable("the {} driver finds no GPU: {}", driver.vendor(), reason);
  const std::string message = fmt::format("the {} driver could not {}: {}", driver.vendor(), doing, reason);
  if (status == out_of_memory) throw NoRoom(message + "; free some GPU memory");
  throw Unavailable(message);
}

class GpuModule final : public Module {
 public:
  GpuModule(const Driver& driver, std::string binary) : driver_(driver), binary_(std::move(binary)) {
    check(driver_, driver_.load(handle_, binary_.data()), "load a module");
  }
  GpuModule(const GpuModule&) = delete;
  GpuModule& operator=(const GpuModule&) = delete;
  ~GpuModule() override { driver_.unload(handle_); }

  [[nodiscard]] Kernel kernel(const std::string& name) const override {
    Driver::Handle function = nullptr;
    check(driver_, driver_.function(function, handle_, name.c_str()), "find the kernel " + name);
    return Kernel([&driver = driver_, function](Grid grid, const void* parameters, std::size_t bytes) {
      // The parameters go as one buffer, the only way that HIP 5 documents. Key 1 is its address and 2 its
      // size. NOLINTBEGIN(performance-no-int-to-ptr)
      std::array<void*, 5> extra{reinterpret_cast<void*>(1), const_cast<void*>(parameters),
                                 reinterpret_cast<void*>(2), &bytes, driver.end_of_extra()};
      // NOLINTEND(performance-no-int-to-ptr)
      check(driver, driver.launch(function, grid, extra.data()), "launch a kernel");
    });
  }

 private:
  const Driver& driver_;
  std::string binary_;  // HIP may go on reading it after the load.
  Driver::Handle handle_ = nullptr;
};

class GpuDevice final : public Device {
 public:
  GpuDevice(const Driver& driver, int index) : driver_(driver) {
    const int count = count_gpus(driver);
    if (index >= count) {
      throw Unavailable("there is no GPU {}; this machine has {}", index, plural(count, "GPU"));
    }
    check(driver_, driver_.use(index, info_), "open the GPU");
    info_.ordinal = index;
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<Module> load(const std::string& binary) override {
    return std::make_unique<GpuModule>(driver_, binary);
  }

  Buffer allocate(std::size_t bytes) override {
    Buffer buffer(nullptr, nullptr);
    check(driver_, driver_.allocate(buffer, std::max<std::size_t>(bytes, 1)),
          "allocate " + plural(bytes, "byte"));
    return buffer;
  }

  void copy_in(void* to, const void* from, std::size_t bytes) override {
    if (bytes != 0) check(driver_, driver_.copy_in(to, from, bytes), "copy to the GPU");
  }
  void copy_out(void* to, const void* from, std::size_t bytes) override {
    if (bytes != 0) check(driver_, driver_.copy_out(to, from, bytes), "copy from the GPU");
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes != 0) check(driver_, driver_.copy(to, from, bytes), "copy on the GPU");
  }
  void fill(void* to, std::uint8_t byte, std::size_t bytes) override {
    if (bytes != 0) check(driver_, driver_.fill(to, byte, bytes), "fill memory");
  }
  void wait() override { check(driver_, driver_.synchronize(), "wait for the GPU"); }
  void enter_lane() override { check(driver_, driver_.enter_lane(info_.ordinal), "make a stream"); }

 private:
  const Driver& driver_;
  DeviceInfo info_;
};

}  // namespace

int count_gpus(const Driver& driver) {
  int count = 0;
  check(driver, driver.start(count), "start");
  return count;
}

std::unique_ptr<Device> open_gpu(const Driver& driver, int index) {
  return std::make_unique<GpuDevice>(driver, index);
}

}  // namespace lastbit
