// A HIP runtime for the tests, which passes every call to a Device. Its functions must match HIP's header.
#include <hip/hip_runtime_api.h>

#include <map>

#include "targets/device.h"

namespace {

lastbit::Device* device = nullptr;
std::map<void*, lastbit::Buffer> buffers;

}  // namespace

extern "C" {

void lastbit_mock_hip_use(lastbit::Device* own) { device = own; }

const char* hipGetErrorString(hipError_t /*error*/) { return "a mock error"; }

hipError_t hipRuntimeGetVersion(int* version) {
  *version = 60342134;
  return hipSuccess;
}

hipError_t hipGetDeviceCount(int* count) {
  *count = device == nullptr ? 0 : 2;
  return device == nullptr ? hipErrorNoDevice : hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int /*index*/) {
  std::string("Mock").copy(properties->name, sizeof properties->name);
  const std::string& architecture = device->info().architecture;
  (architecture == "gfx90a" ? architecture + ":sramecc+:xnack-" : architecture)
      .copy(properties->gcnArchName, sizeof properties->gcnArchName);
  properties->multiProcessorCount = 1;
  return hipSuccess;
}

hipError_t hipSetDevice(int index) { return index == 0 || index == 1 ? hipSuccess : hipErrorInvalidDevice; }
hipError_t hipDeviceSynchronize() { return hipSuccess; }

// The image is an ELF file, which ends with its table of sections.
hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  const auto* const bytes = static_cast<const char*>(image);
  const std::size_t size = *reinterpret_cast<const std::uint64_t*>(bytes + 40) +
                           (64UL * *reinterpret_cast<const std::uint16_t*>(bytes + 60));
  *module = reinterpret_cast<hipModule_t>(device->load({bytes, size}).release());
  return hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t module) {
  delete reinterpret_cast<lastbit::Module*>(module);
  return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  *function = reinterpret_cast<hipFunction_t>(
      new lastbit::Kernel(reinterpret_cast<lastbit::Module*>(module)->kernel(name)));
  return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned blocks, unsigned /*y*/, unsigned /*z*/,
                                 unsigned threads, unsigned /*y*/, unsigned /*z*/, unsigned /*shared*/,
                                 hipStream_t /*stream*/, void** parameters, void** extra) {
  if (parameters != nullptr || extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER ||
      extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE || extra[4] != HIP_LAUNCH_PARAM_END)
    return hipErrorInvalidValue;
  reinterpret_cast<lastbit::Kernel*>(function)->launch_bytes({blocks, threads}, extra[1],
                                                             *static_cast<std::size_t*>(extra[3]));
  return hipSuccess;
}

hipError_t hipMalloc(void** address, std::size_t bytes) {
  lastbit::Buffer buffer = device->allocate(bytes);
  *address = buffer.get();
  buffers.emplace(*address, std::move(buffer));
  return hipSuccess;
}

hipError_t hipFree(void* address) { return buffers.erase(address) == 1 ? hipSuccess : hipErrorInvalidValue; }

hipError_t hipMemcpyDtoD(hipDeviceptr_t to, hipDeviceptr_t from, std::size_t bytes) {
  device->copy(to, from, bytes);
  return hipSuccess;
}
hipError_t hipMemcpyHtoD(hipDeviceptr_t to, void* from, std::size_t bytes) {
  return hipMemcpyDtoD(to, from, bytes);
}
hipError_t hipMemcpyDtoH(void* to, hipDeviceptr_t from, std::size_t bytes) {
  return hipMemcpyDtoD(to, from, bytes);
}

hipError_t hipMemsetD8(hipDeviceptr_t to, unsigned char byte, std::size_t bytes) {
  device->fill(to, byte, bytes);
  return hipSuccess;
}

}  // extern "C"
