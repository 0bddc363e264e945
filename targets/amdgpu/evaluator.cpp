#include "targets/amdgpu/evaluator.h"

#include <fmt/core.h>

#include <algorithm>

#include "listings/amdgpu/decoder.h"
#include "support/errors.h"
#include "targets/amdgpu/program.h"
#include "targets/cpu/host_memory.h"

namespace lastbit::amdgpu {
namespace {

class EvaluatedModule final : public Module {
 public:
  EvaluatedModule(const std::string& binary, const DeviceInfo& device)
      : program_(binary), threads_(device.units) {
    if (program_.object().architecture.name != device.architecture) {
      throw InputError("the flags made code for {}, not {}; choose the architecture with --target",
                       program_.object().architecture.name, device.architecture);
    }
  }

  [[nodiscard]] Kernel kernel(const std::string& name) const override {
    const std::vector<Function>& functions = program_.object().functions;
    const auto found = std::ranges::find(functions, name, &Function::symbol);
    if (found == functions.end() || !found->descriptor)
      throw Unavailable("the code object has no kernel " + name);
    return Kernel([this, found](Grid grid, const void* parameters, std::size_t bytes) {
      launch(program_, *found, grid, {static_cast<const char*>(parameters), bytes}, threads_);
    });
  }

 private:
  Program program_;
  unsigned threads_;
};

class Evaluator final : public HostMemory {
 public:
  Evaluator(const Architecture& architecture, unsigned threads)
      : HostMemory({.name = fmt::format("modelled from {}", architecture.modelled_from),
                    .driver = "decoded by " + decoder_name(architecture),
                    .architecture = std::string(architecture.name),
                    .units = threads,
                    .is_host = true,
                    .is_model = true}) {}

  std::unique_ptr<Module> load(const std::string& binary) override {
    return std::make_unique<EvaluatedModule>(binary, info());
  }
};

}  // namespace

std::unique_ptr<Device> open_evaluator(const Architecture& architecture, unsigned threads) {
  return std::make_unique<Evaluator>(architecture, threads);
}

}  // namespace lastbit::amdgpu
