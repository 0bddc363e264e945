// Something that runs compiled kernels. Every kernel takes one struct of parameters (see shims/prelude.h).
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace lastbit {

struct Grid {
  std::uint32_t blocks = 1;
  std::uint32_t threads = 1;
};

// Launches are queued in order; a copy or a wait comes after all of them.
class Kernel {
 public:
  using Launcher = std::function<void(Grid, const void* parameters, std::size_t bytes)>;
  explicit Kernel(Launcher launcher) : launcher_(std::move(launcher)) {}

  template <class Parameters>
  void launch(Grid grid, const Parameters& parameters) const {
    launch_bytes(grid, static_cast<const void*>(&parameters), sizeof parameters);
  }
  void launch_bytes(Grid grid, const void* parameters, std::size_t bytes) const {
    launcher_(grid, parameters, bytes);
  }

 private:
  Launcher launcher_;
};

class Module {
 public:
  virtual ~Module() = default;
  // The kernel must not outlive the module.
  [[nodiscard]] virtual Kernel kernel(const std::string& name) const = 0;
};

// Device memory. The host may use the pointer only if the device is the host.
using Buffer = std::unique_ptr<void, void (*)(void*)>;

struct DeviceInfo {
  std::string name;
  std::string driver;
  std::string architecture;  // "sm_90" or "gfx90a"; empty for the cpu.
  unsigned units = 1;        // Threads, or multiprocessors.
  bool is_host = false;      // It works in the host's memory, and any thread may launch on it.
  bool is_model = false;     // It evaluates another machine's code, and a launch may throw Undecided.
  int ordinal = 0;           // Among the machine's GPUs.
  unsigned lanes = 1;        // The threads that can give it small jobs at once, and gain by it.
};

// A fault in a kernel surfaces as DeviceFault from a later call, or on the host ends the process.
class Device {
 public:
  virtual ~Device() = default;
  [[nodiscard]] virtual const DeviceInfo& info() const = 0;

  virtual std::unique_ptr<Module> load(const std::string& binary) = 0;
  virtual Buffer allocate(std::size_t bytes) = 0;
  virtual void copy_in(void* to, const void* from, std::size_t bytes) = 0;
  virtual void copy_out(void* to, const void* from, std::size_t bytes) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void fill(void* to, std::uint8_t byte, std::size_t bytes) = 0;
  virtual void wait() = 0;
  // Gives the calling thread a queue of its own, to which all that it asks from then on belongs.
  virtual void enter_lane() {}

  template <class T>
  Buffer upload(const std::vector<T>& items) {
    Buffer buffer = allocate(items.size() * sizeof(T));
    copy_in(buffer.get(), items.data(), items.size() * sizeof(T));
    return buffer;
  }

  template <class T>
  std::vector<T> download(const void* from, std::size_t count) {
    std::vector<T> items(count);
    copy_out(items.data(), from, count * sizeof(T));
    return items;
  }
};

}  // namespace lastbit
