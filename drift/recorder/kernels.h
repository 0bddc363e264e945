// Finds the code, the parameters and the variables of each kernel that is launched.
#pragma once

#include <atomic>
#include <list>
#include <memory>

#include <optional>
#include "drift/recorder/allocations.h"
#include "drift/recorder/driver.h"
#include "drift/recorder/module_image.h"

namespace lastbit::drift::recorder {

struct LoadedKernel {
  std::uint32_t id = 0;
  std::string symbol;
  std::uint64_t symbol_checksum = 0;
  std::vector<wire::Parameter> parameters;
  bool has_static_shared_memory = false;
  bool is_pytorchs = false;
  wire::Parameter lists{};                   // Where it takes lists of tensors, if it does.
  std::vector<hashing::Element> elements;    // What each parameter points to.
  std::vector<Pointer> variables;            // All those of its module.
  std::shared_ptr<const std::string> cubin;  // Null if it was not seen.
};

// A __managed__ variable is managed memory.
wire::Memory memory_of_variable(CUdeviceptr address);

// Any thread may call it. The driver reports modules with its own locks held, so `mutex_` is never held
// over a call to it.
class Kernels {
 public:
  Kernels(Journal& journal, Allocations& allocations) : journal_(journal), allocations_(allocations) {}

  void on_load(std::uint32_t id, std::string_view cubin);
  // The handle of the module that this thread has just loaded.
  void name_last_load(CUmodule handle);
  void on_unload(std::uint32_t id);

  // The handle may be a CUkernel. Throws if the driver does not know it. The result lasts until this thread's
  // next call.
  const LoadedKernel& find(CUfunction handle, CUcontext context);

 private:
  struct Module {
    std::uint32_t id;
    ModuleImage image;
    CUmodule handle = nullptr;
    std::optional<std::vector<Pointer>> variables;
  };

  std::shared_ptr<const LoadedKernel> load(CUfunction handle, CUcontext context);
  std::shared_ptr<Module> module_of(CUmodule handle, const std::string& symbol);
  std::vector<Pointer> variables_of(Module& module, CUcontext context);

  Journal& journal_;
  Allocations& allocations_;
  std::mutex mutex_;
  std::list<std::shared_ptr<Module>> modules_;  // The newest first.
  std::map<std::pair<CUfunction, CUcontext>, std::shared_ptr<const LoadedKernel>> known_;
  std::atomic<std::uint32_t> count_ = 0;
  std::atomic<std::uint64_t> unloads_ = 0;
};

}  // namespace lastbit::drift::recorder
