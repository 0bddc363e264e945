// The driver's functions that the recorder itself calls.
#pragma once

#include <cuda.h>
#include <sys/mman.h>

#include <stdexcept>
#include <string>

#include "support/shared_library.h"

namespace lastbit::drift::recorder {

// cuda.h renames some functions to their current version, so a name is expanded before it is quoted.
#define LASTBIT_QUOTED(name) #name
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name being declared.
#define LASTBIT_DRIVER_FUNCTION(name) decltype(::name)* name = library[LASTBIT_QUOTED(name)]

struct Driver {
  SharedLibrary library{"libcuda.so.1"};
  LASTBIT_DRIVER_FUNCTION(cuCtxGetCurrent);
  LASTBIT_DRIVER_FUNCTION(cuCtxGetDevice);
  LASTBIT_DRIVER_FUNCTION(cuCtxPopCurrent);
  LASTBIT_DRIVER_FUNCTION(cuCtxPushCurrent);
  LASTBIT_DRIVER_FUNCTION(cuDeviceGetAttribute);
  LASTBIT_DRIVER_FUNCTION(cuDeviceGetName);
  LASTBIT_DRIVER_FUNCTION(cuDeviceGetPCIBusId);
  LASTBIT_DRIVER_FUNCTION(cuEventCreate);
  LASTBIT_DRIVER_FUNCTION(cuEventDestroy);
  LASTBIT_DRIVER_FUNCTION(cuEventRecord);
  LASTBIT_DRIVER_FUNCTION(cuFuncGetAttribute);
  LASTBIT_DRIVER_FUNCTION(cuFuncGetModule);
  LASTBIT_DRIVER_FUNCTION(cuFuncGetName);
  LASTBIT_DRIVER_FUNCTION(cuFuncGetParamInfo);
  LASTBIT_DRIVER_FUNCTION(cuFuncSetAttribute);
  LASTBIT_DRIVER_FUNCTION(cuGetErrorName);
  LASTBIT_DRIVER_FUNCTION(cuGraphKernelNodeGetAttribute);
  LASTBIT_DRIVER_FUNCTION(cuGraphMemcpyNodeGetParams);
  LASTBIT_DRIVER_FUNCTION(cuGraphMemsetNodeGetParams);
  LASTBIT_DRIVER_FUNCTION(cuGraphNodeGetType);
  LASTBIT_DRIVER_FUNCTION(cuKernelGetFunction);
  LASTBIT_DRIVER_FUNCTION(cuLaunchKernel);
  LASTBIT_DRIVER_FUNCTION(cuLaunchKernelEx);
  LASTBIT_DRIVER_FUNCTION(cuMemAlloc);
  LASTBIT_DRIVER_FUNCTION(cuMemHostGetDevicePointer);
  LASTBIT_DRIVER_FUNCTION(cuMemHostRegister);
  LASTBIT_DRIVER_FUNCTION(cuMemcpyDtoHAsync);
  LASTBIT_DRIVER_FUNCTION(cuMemsetD8Async);
  LASTBIT_DRIVER_FUNCTION(cuModuleGetFunction);
  LASTBIT_DRIVER_FUNCTION(cuModuleGetGlobal);
  LASTBIT_DRIVER_FUNCTION(cuModuleLoadData);
  LASTBIT_DRIVER_FUNCTION(cuPointerGetAttribute);
  LASTBIT_DRIVER_FUNCTION(cuStreamCreate);
  LASTBIT_DRIVER_FUNCTION(cuStreamGetId);
  LASTBIT_DRIVER_FUNCTION(cuStreamSynchronize);
  LASTBIT_DRIVER_FUNCTION(cuStreamWaitEvent);
  LASTBIT_DRIVER_FUNCTION(cuThreadExchangeStreamCaptureMode);
  // The first version, which has the same arguments in every driver.
  CUresult (*capture_of)(CUstream, CUstreamCaptureStatus*, cuuint64_t*) = library["cuStreamGetCaptureInfo"];
  // Versions that cuda.h names differently in CUDA 12 and 13.
  using Node = CUgraphNode;
  using NodeLaunch = CUDA_KERNEL_NODE_PARAMS_v2;
  using Neighbours = CUresult (*)(Node, Node*, CUgraphEdgeData*, std::size_t*);
  Neighbours dependencies_of = library["cuGraphNodeGetDependencies_v2"];
  Neighbours dependents_of = library["cuGraphNodeGetDependentNodes_v2"];
  CUresult (*add_edges)(CUgraph, const Node*, const Node*, std::size_t) = library["cuGraphAddDependencies"];
  CUresult (*add_kernel_node)(Node*, CUgraph, const Node*, std::size_t,
                              const NodeLaunch*) = library["cuGraphAddKernelNode_v2"];
  CUresult (*get_kernel_node)(Node, NodeLaunch*) = library["cuGraphKernelNodeGetParams_v2"];
  CUresult (*set_kernel_node)(Node, const NodeLaunch*) = library["cuGraphKernelNodeSetParams_v2"];
  CUresult (*set_kernel_node_in)(CUgraphExec, Node,
                                 const NodeLaunch*) = library["cuGraphExecKernelNodeSetParams_v2"];

  [[nodiscard]] bool is_in_host_memory(CUdeviceptr address) const {
    unsigned type = 0;
    return cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) != CUDA_SUCCESS ||
           type == CU_MEMORYTYPE_HOST;
  }

  [[nodiscard]] bool knows(CUdeviceptr address) const {
    unsigned type = 0;
    return cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) == CUDA_SUCCESS &&
           type != 0;
  }

  [[nodiscard]] bool is_managed(CUdeviceptr address) const {
    unsigned answer = 0;
    return cuPointerGetAttribute(&answer, CU_POINTER_ATTRIBUTE_IS_MANAGED, address) == CUDA_SUCCESS &&
           answer == 1;
  }

  void check(CUresult result, const char* what) const {
    if (result == CUDA_SUCCESS) return;
    const char* name = "an unknown error";
    cuGetErrorName(result, &name);
    throw std::runtime_error(std::string(what) + " failed with " + name);
  }
};

#undef LASTBIT_DRIVER_FUNCTION
#undef LASTBIT_QUOTED

// Throws Unavailable if the driver is too old.
inline const Driver& driver() {
  static const Driver* const loaded = new Driver;  // Never unloaded: calls arrive until the process ends.
  return *loaded;
}

// While it lives, this context is the thread's current one.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context) {
    CUcontext current = nullptr;
    driver_.cuCtxGetCurrent(&current);
    is_pushed_ = current != context;
    if (is_pushed_) driver_.check(driver_.cuCtxPushCurrent(context), "changing the context");
  }
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() {
    if (is_pushed_) driver_.cuCtxPopCurrent(nullptr);
  }

 private:
  const Driver& driver_ = driver();
  bool is_pushed_ = false;
};

// Zeroed host memory that the current context's kernels can write. It is never unmapped, so that it can be
// read after the context has gone.
struct PinnedMemory {
  explicit PinnedMemory(std::size_t size)
      : on_host(static_cast<char*>(
            mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    driver().check(driver().cuMemHostRegister(on_host, size, CU_MEMHOSTREGISTER_DEVICEMAP), "pinning memory");
    driver().check(driver().cuMemHostGetDevicePointer(&on_device, on_host, 0), "mapping pinned memory");
  }

  char* on_host;
  CUdeviceptr on_device = 0;
};

// While it lives, this thread's calls cannot break a graph capture.
class RelaxedCapture {
 public:
  RelaxedCapture() { driver_.cuThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { driver_.cuThreadExchangeStreamCaptureMode(&mode_); }

 private:
  const Driver& driver_ = driver();
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace lastbit::drift::recorder
