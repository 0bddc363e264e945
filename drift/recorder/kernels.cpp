#include "drift/recorder/kernels.h"

#include <algorithm>
#include <bit>
#include "drift/recording/signature.h"

namespace lastbit::drift::recorder {
namespace {

thread_local std::optional<std::uint32_t> last_load;

std::pair<CUfunction, CUmodule> function_and_module(CUfunction handle) {
  const Driver& cuda = driver();
  CUfunction function = handle;
  CUmodule module = nullptr;
  if (cuda.cuFuncGetModule(&module, function) != CUDA_SUCCESS) {
    cuda.check(cuda.cuKernelGetFunction(&function, reinterpret_cast<CUkernel>(handle)), "finding a kernel");
    cuda.check(cuda.cuFuncGetModule(&module, function), "finding a kernel's module");
  }
  return {function, module};
}

std::vector<wire::Parameter> parameters_of(CUfunction function) {
  std::vector<wire::Parameter> parameters;
  for (std::size_t offset = 0, size = 0;
       driver().cuFuncGetParamInfo(function, parameters.size(), &offset, &size) == CUDA_SUCCESS;)
    parameters.push_back({static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size)});
  return parameters;
}

}  // namespace

wire::Memory memory_of_variable(CUdeviceptr address) {
  return driver().is_managed(address) ? wire::Memory::managed : wire::Memory::variable;
}

void Kernels::on_load(std::uint32_t id, std::string_view cubin) {
  auto module = std::make_shared<Module>(Module{id, ModuleImage(cubin)});
  last_load = id;
  const std::scoped_lock lock(mutex_);
  modules_.push_front(std::move(module));
}

void Kernels::name_last_load(CUmodule handle) {
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::ranges::find_if(modules_, [](const auto& module) { return module->id == last_load; });
  if (found != modules_.end() && (*found)->handle == nullptr) (*found)->handle = handle;
  last_load.reset();
}

void Kernels::on_unload(std::uint32_t id) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(modules_, [&](const auto& module) { return module->id == id; });
  if (found == modules_.end()) return;
  for (const Pointer& variable : (*found)->variables.value_or(std::vector<Pointer>{}))
    allocations_.remove(variable.address);
  modules_.erase(found);
  known_.clear();  // The driver may use their handles again.
  ++unloads_;
}

// CUPTI gives no handle with a module. One that is loaded lazily is the newest that has the kernel and no
// handle yet.
std::shared_ptr<Kernels::Module> Kernels::module_of(CUmodule handle, const std::string& symbol) {
  const std::scoped_lock lock(mutex_);
  for (const CUmodule wanted : {handle, CUmodule{}}) {
    for (const std::shared_ptr<Module>& module : modules_) {
      if (module->handle != wanted || !module->image.has_kernel(symbol)) continue;
      module->handle = handle;
      return module;
    }
  }
  return nullptr;
}

std::vector<Pointer> Kernels::variables_of(Module& module, CUcontext context) {
  if (const std::scoped_lock lock(mutex_); module.variables) return *module.variables;
  std::vector<Pointer> variables;
  for (const std::string& name : module.image.variables()) {
    CUdeviceptr address = 0;
    std::size_t size = 0;
    if (driver().cuModuleGetGlobal(&address, &size, module.handle, name.c_str()) != CUDA_SUCCESS) continue;
    allocations_.add({.address = address,
                      .size = size,
                      .memory = memory_of_variable(address),
                      .context = context,
                      .name = name});
    variables.push_back({wire::indirect_key | static_cast<std::uint32_t>(wire::checksum_of(name)), address});
  }
  const std::scoped_lock lock(mutex_);
  module.variables = variables;
  return variables;
}

const LoadedKernel& Kernels::find(CUfunction handle, CUcontext context) {
  auto& recent = Recent<std::shared_ptr<const LoadedKernel>, 10>::of_this_thread();
  const std::uint64_t key = std::bit_cast<std::uint64_t>(handle) +
                            hashing::mixed(std::bit_cast<std::uint64_t>(context) + (unloads_ << 48U));
  const auto* known = recent.find(key);
  return *(known != nullptr ? *known : recent.keep(key, load(handle, context)));
}

std::shared_ptr<const LoadedKernel> Kernels::load(CUfunction handle, CUcontext context) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = known_.find({handle, context}); found != known_.end()) return found->second;
  }
  const RelaxedCapture relaxed;
  const auto [function, module_handle] = function_and_module(handle);
  const char* symbol = nullptr;
  const std::string name =
      driver().cuFuncGetName(&symbol, function) == CUDA_SUCCESS && symbol != nullptr ? symbol : "(unnamed)";
  int shared_bytes = 0;
  driver().cuFuncGetAttribute(&shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
  auto kernel = std::make_shared<LoadedKernel>(
      LoadedKernel{++count_, name, wire::checksum_of(name), parameters_of(function), shared_bytes > 0});
  for (const std::string& declaration : parameter_declarations(name, kernel->parameters.size()))
    kernel->elements.push_back(element_behind(declaration));
  kernel->is_pytorchs = name.starts_with("_ZN2at") || contains(name, "pytorch_flash") ||
                        (contains(name, "elementwise_kernel") && contains(name, "2at6native"));
  if (contains(name, "multi_tensor_apply_kernel") && kernel->is_pytorchs && !kernel->parameters.empty())
    kernel->lists = kernel->parameters.front();
  std::string tail;
  for (const wire::Parameter& parameter : kernel->parameters) tail += wire::bytes_of(parameter);
  wire::Kernel record{kernel->id, static_cast<std::uint32_t>(kernel->parameters.size()), 0, 0};
  if (const std::shared_ptr<Module> module = module_of(module_handle, name)) {
    kernel->variables = variables_of(*module, context);
    kernel->cubin = {module, &module->image.bytes()};
    const std::scoped_lock lock(mutex_);
    record.module = std::uint64_t{module->id} + 1;
    record.code = module->image.save_kernel(name, record.module, journal_);
  } else {
    journal_.add_blind_spot(blind::kernel_code);
  }
  journal_.add(wire::Type::kernel, wire::bytes_of(record), tail + name);
  const std::scoped_lock lock(mutex_);
  return known_[{handle, context}] = kernel;
}

}  // namespace lastbit::drift::recorder
