// The calls in which CUDA's driver API and HIP's module API differ. All the rest of a GPU is shared.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "targets/device.h"

namespace lastbit {

class Driver {
 public:
  // Zero is success. Both vendors number the errors that matter here alike.
  using Status = int;
  using Handle = void*;

  virtual ~Driver() = default;
  [[nodiscard]] virtual std::string vendor() const = 0;
  [[nodiscard]] virtual std::string error_text(Status status) const = 0;

  // Starts the driver, and counts the GPUs.
  virtual Status start(int& count) const = 0;
  // Makes a GPU the calling thread's, and describes it.
  virtual Status use(int index, DeviceInfo& info) const = 0;
  // The same, with a stream for the thread. It is called only if `use` gave more than one lane.
  [[nodiscard]] virtual Status enter_lane(int /*index*/) const { return 0; }
  [[nodiscard]] virtual Status synchronize() const = 0;

  virtual Status load(Handle& module, const void* binary) const = 0;
  virtual void unload(Handle module) const = 0;
  virtual Status function(Handle& function, Handle module, const char* name) const = 0;
  // `extra` is a list of keys and values, which this one ends.
  [[nodiscard]] virtual void* end_of_extra() const = 0;
  virtual Status launch(Handle function, Grid grid, void** extra) const = 0;

  virtual Status allocate(Buffer& buffer, std::size_t bytes) const = 0;
  virtual Status copy_in(void* to, const void* from, std::size_t bytes) const = 0;
  virtual Status copy_out(void* to, const void* from, std::size_t bytes) const = 0;
  virtual Status copy(void* to, const void* from, std::size_t bytes) const = 0;
  virtual Status fill(void* to, std::uint8_t byte, std::size_t bytes) const = 0;
};

// Each throws Unavailable. The driver must outlive the device.
int count_gpus(const Driver& driver);
std::unique_ptr<Device> open_gpu(const Driver& driver, int index);

}  // namespace lastbit
