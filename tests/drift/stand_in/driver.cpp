// A stand-in for NVIDIA's driver and for CUPTI, under which the real recorder and the real replays run
// without a GPU. Device memory is the host's, and all work is done when it is queued. It serves one thread.
#include <cupti.h>
#include <dlfcn.h>
#include <sys/mman.h>

#include <bit>
#include <cstring>
#include <list>
#include <map>
#include <set>

#include <unistd.h>
#include <algorithm>
#include "listings/elf_file.h"
#include "support/files.h"
#include "tests/drift/stand_in/twins.h"

namespace lastbit::stand_in {
namespace {

struct Module {
  std::string cubin;
  std::list<Function> functions;
};

struct Node {
  Function* function;
  drift::wire::Shape shape;
  std::string arguments;
  std::set<Node*> earlier;
  std::vector<void*> pointers;  // To its arguments.
  const Node* original = nullptr;
};
using Graph = std::list<Node>;

CUpti_CallbackFunc subscriber = nullptr;
std::set<CUpti_CallbackId> enabled;
std::map<CUdeviceptr, std::pair<std::size_t, CUmemorytype>> memory;
std::list<Graph> graphs;
Graph* capture = nullptr;
CUresult status = CUDA_SUCCESS;  // A crash stays, as on a GPU.
bool has_hung = false;
int the_context = 0;

CUcontext context() { return reinterpret_cast<CUcontext>(&the_context); }
char* at(CUdeviceptr address) { return std::bit_cast<char*>(address); }
Node& node_of(CUgraphNode node) { return *reinterpret_cast<Node*>(node); }
Graph& graph_of(void* graph) { return *static_cast<Graph*>(graph); }

template <class Parameters, class Body>
CUresult reported(CUpti_CallbackId id, const Parameters& parameters, Body body) {
  CUpti_CallbackData data{.callbackSite = CUPTI_API_ENTER,
                          .functionParams = &parameters,
                          .functionReturnValue = &status,
                          .context = context()};
  if (enabled.contains(id)) subscriber(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  body();
  data.callbackSite = CUPTI_API_EXIT;
  if (enabled.contains(id)) subscriber(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  return status;
}

CUdeviceptr allocate(std::size_t size, CUmemorytype type) {
  void* place = mmap(nullptr, size + 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memory[std::bit_cast<CUdeviceptr>(place)] = {size, type};
  return std::bit_cast<CUdeviceptr>(place);
}

Node node_for(CUfunction function, const drift::wire::Shape& shape, void** values) {
  Node node{reinterpret_cast<Function*>(function), shape};
  for (const drift::wire::Parameter parameter : node.function->parameters)
    node.arguments.append(static_cast<char*>(*values++), parameter.size);
  return node;
}

Node node_for(const CUDA_KERNEL_NODE_PARAMS& p) {
  return node_for(p.func, {{p.gridDimX, 1, 1}, {p.blockDimX, 1, 1}, 0}, p.kernelParams);
}

void run(const Node& node) {
  if (run_twin(*node.function, node.shape, node.arguments)) return;
  has_hung = !environment_variable("STAND_IN_HANGS").empty();
  if (!has_hung) status = CUDA_ERROR_ILLEGAL_ADDRESS;
}

void queue(Node node) {
  if (capture == nullptr) return run(node);
  if (!capture->empty()) node.earlier = {&capture->back()};
  capture->push_back(std::move(node));
}

// Of the nodes that are ready, the newest goes first, so that a missing edge shows.
void run_graph(const Graph& graph) {
  for (std::set<const Node*> done; done.size() < graph.size();) {
    const Node& next = *std::ranges::find_if(graph.rbegin(), graph.rend(), [&](const Node& node) {
      return !done.contains(node.original) &&
             std::ranges::all_of(node.earlier, [&](Node* other) { return done.contains(other); });
    });
    run(next);
    done.insert(next.original);
  }
}

CUresult list(const std::set<Node*>& nodes, CUgraphNode* out, std::size_t* count) {
  if (out != nullptr) std::ranges::copy(nodes, reinterpret_cast<Node**>(out));
  *count = nodes.size();
  return CUDA_SUCCESS;
}

template <class Place, class Value>
CUresult give(Place* place, Value value) {
  *place = value;
  return CUDA_SUCCESS;
}

CUresult write(char* text, const char* own) { return std::strcpy(text, own), CUDA_SUCCESS; }

}  // namespace
}  // namespace lastbit::stand_in

using namespace lastbit;
using namespace lastbit::stand_in;

#undef cuGraphAddDependencies
#undef cuStreamGetCaptureInfo
#define UNPACKED(...) __VA_ARGS__
#define REPORTED(name, arguments, ...) \
  return reported(CUPTI_DRIVER_TRACE_CBID_##name, name##_params{UNPACKED arguments}, [&] { __VA_ARGS__; })
#define ALIAS(name, target) asm(".globl " #name "\n.set " #name ", " #target)

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

// For calls that need do nothing, and for those that no test makes.
CUresult succeed() { return status; }
CUresult refuse() { return CUDA_ERROR_NOT_SUPPORTED; }
ALIAS(cuCtxGetCurrent, succeed);
ALIAS(cuCtxPopCurrent_v2, succeed);
ALIAS(cuCtxPushCurrent_v2, succeed);
ALIAS(cuCtxSetCurrent, succeed);

ALIAS(cuFuncSetAttribute, succeed);
ALIAS(cuMemFreeHost, succeed);
ALIAS(cuMemHostRegister_v2, succeed);
ALIAS(cuModuleUnload, succeed);
ALIAS(cuStreamDestroy_v2, succeed);

ALIAS(cuStreamSynchronize, succeed);
ALIAS(cuThreadExchangeStreamCaptureMode, succeed);
ALIAS(cuEventCreate, refuse);
ALIAS(cuEventDestroy_v2, refuse);
ALIAS(cuEventRecord, refuse);
ALIAS(cuStreamWaitEvent, refuse);
ALIAS(cuGraphKernelNodeGetAttribute, refuse);
ALIAS(cuGraphMemcpyNodeGetParams, refuse);
ALIAS(cuGraphMemsetNodeGetParams, refuse);
ALIAS(cuGraphKernelNodeSetParams_v2, refuse);
ALIAS(cuKernelGetFunction, refuse);
ALIAS(cuModuleGetGlobal_v2, refuse);

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback, void* /*user*/) {
  subscriber = callback;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiEnableCallback(std::uint32_t /*enable*/, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) enabled.insert(id);
  return CUPTI_SUCCESS;
}

// This library has CUPTI's name too, and the recorder takes a CUPTI that is loaded already.
CUresult cuInit(unsigned /*flags*/) {
  const std::string injected = environment_variable("CUDA_INJECTION64_PATH");
  if (injected.empty() || dlopen("libcupti.so.13", RTLD_NOW) == nullptr) return CUDA_SUCCESS;
  reinterpret_cast<int (*)()>(dlsym(dlopen(injected.c_str(), RTLD_NOW), "InitializeInjection"))();
  if (const std::string file = environment_variable("STAND_IN_FOLLOWED"); !file.empty()) {
    std::string ids;
    for (const CUpti_CallbackId id : enabled) ids += std::to_string(id) + "\n";
    write_file(file, ids);
  }
  return CUDA_SUCCESS;
}

// With STAND_IN_HANGS, a kernel that would crash hangs instead.
CUresult cuStreamQuery(CUstream /*stream*/) { return has_hung ? CUDA_ERROR_NOT_READY : status; }
CUresult cuCtxSynchronize() {
  if (has_hung) pause();
  return status;
}

CUresult cuDriverGetVersion(int* version) { return give(version, CUDA_VERSION); }
CUresult cuGetErrorName(CUresult /*error*/, const char** text) {
  return give(text, "an error of the stand-in");
}
ALIAS(cuGetErrorString, cuGetErrorName);
CUresult cuDeviceGetCount(int* count) { return give(count, 1); }
CUresult cuCtxGetDevice(CUdevice* device) { return give(device, 0); }
ALIAS(cuDeviceGet, cuCtxGetDevice);
ALIAS(cuDeviceGetByPCIBusId, cuCtxGetDevice);
CUresult cuDeviceGetName(char* name, int /*size*/, CUdevice /*device*/) { return write(name, "a stand-in"); }
ALIAS(cuDeviceGetPCIBusId, cuDeviceGetName);
CUresult cuDevicePrimaryCtxRetain(CUcontext* own, CUdevice /*device*/) { return give(own, context()); }
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute name, CUdevice /*device*/) {
  std::map<int, int> values{{CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
                            {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 4},
                            {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 1024},
                            {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 1}};
  return give(value, values[name]);
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t size) {
  REPORTED(cuMemAlloc_v2, (address, size), *address = allocate(size, CU_MEMORYTYPE_DEVICE));
}
CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t size, unsigned flags) {
  REPORTED(cuMemAllocManaged, (address, size, flags), *address = allocate(size, CU_MEMORYTYPE_DEVICE));
}
CUresult cuMemAllocHost(void** address, std::size_t size) {
  REPORTED(cuMemAllocHost_v2, (address, size), *address = at(allocate(size, CU_MEMORYTYPE_HOST)));
}
CUresult cuMemFree(CUdeviceptr address) {
  REPORTED(cuMemFree_v2, (address), munmap(at(address), memory.extract(address).mapped().first));
}
// With STAND_IN_CROWDED, no address is free.
CUresult cuMemAddressReserve(CUdeviceptr* address, std::size_t size, std::size_t alignment,
                             CUdeviceptr wanted, unsigned long long /*flags*/) {
  char* hint = environment_variable("STAND_IN_CROWDED").empty() ? at(wanted) : nullptr;
  const auto place = std::bit_cast<CUdeviceptr>(
      mmap(hint, size + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  return give(address, (place + alignment - 1) / alignment * alignment);
}
CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t size, const CUmemAllocationProp* kind,
                     unsigned long long flags) {
  static CUmemGenericAllocationHandle count = 0;
  if (kind->type != CU_MEM_ALLOCATION_TYPE_PINNED || kind->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
    return CUDA_ERROR_INVALID_VALUE;
  REPORTED(cuMemCreate, (handle, size, kind, flags), *handle = ++count);
}
CUresult cuMemMap(CUdeviceptr address, std::size_t size, std::size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
  REPORTED(cuMemMap, (address, size, offset, handle, flags), memory[address] = {size, CU_MEMORYTYPE_DEVICE});
}
CUresult cuMemSetAccess(CUdeviceptr address, std::size_t size, const CUmemAccessDesc* access,
                        std::size_t count) {
  const int rights = access->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE ? PROT_READ | PROT_WRITE : PROT_NONE;
  REPORTED(cuMemSetAccess, (address, size, access, count), mprotect(at(address), size, rights));
}
CUresult cuMemAddressFree(CUdeviceptr address, std::size_t size) {
  return munmap(at(address), size) == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

ALIAS(cuMemUnmap, succeed);
ALIAS(cuMemRelease, succeed);
CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* own, unsigned /*flags*/) {
  return give(address, std::bit_cast<CUdeviceptr>(own));
}
CUresult cuPointerGetAttribute(void* value, CUpointer_attribute name, CUdeviceptr address) {
  auto found = memory.upper_bound(address);
  if (found == memory.begin()) return CUDA_ERROR_INVALID_VALUE;
  --found;
  if (address - found->first >= found->second.first) return CUDA_ERROR_INVALID_VALUE;
  return give(static_cast<unsigned*>(value),
              name == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ? found->second.second : 0);
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t size) {
  REPORTED(cuMemcpyHtoD_v2, (to, from, size), std::memcpy(at(to), from, size));
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t size) {
  REPORTED(cuMemcpyDtoH_v2, (to, from, size), std::memcpy(to, at(from), size));
}
CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, std::size_t size) {
  REPORTED(cuMemcpyDtoD_v2, (to, from, size), std::memcpy(at(to), at(from), size));
}
CUresult cuMemsetD8(CUdeviceptr to, unsigned char byte, std::size_t size) {
  REPORTED(cuMemsetD8_v2, (to, byte, size), std::memset(at(to), byte, size));
}
ALIAS(cuMemcpyDtoHAsync_v2, cuMemcpyDtoH_v2);
ALIAS(cuMemsetD8Async, cuMemsetD8_v2);

CUresult cuModuleLoadData(CUmodule* handle, const void* image) {
  static std::list<Module> modules;
  const auto& header = *static_cast<const Elf64_Ehdr*>(image);
  const std::size_t size = std::max(header.e_shoff + (std::size_t{header.e_shnum} * header.e_shentsize),
                                    header.e_phoff + (std::size_t{header.e_phnum} * header.e_phentsize));
  Module& module = modules.emplace_back(std::string(static_cast<const char*>(image), size));
  CUpti_ModuleResourceData loaded{static_cast<std::uint32_t>(modules.size()), size, module.cubin.data()};
  const CUpti_ResourceData data{.context = context(), .resourceDescriptor = &loaded};
  if (subscriber != nullptr)
    subscriber(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &data);
  REPORTED(cuModuleLoadData, (handle, image), *handle = reinterpret_cast<CUmodule>(&module));
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule handle, const char* name) {
  Module& module = *reinterpret_cast<Module*>(handle);
  module.functions.push_back({name, std::string(ElfFile(module.cubin).contents(std::string(".text.") + name)),
                              parameters_of(name), handle});
  return give(function, reinterpret_cast<CUfunction>(&module.functions.back()));
}
CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return give(module, static_cast<CUmodule>(reinterpret_cast<Function*>(function)->module));
}
CUresult cuFuncGetName(const char** name, CUfunction function) {
  return give(name, reinterpret_cast<Function*>(function)->name.c_str());
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute name, CUfunction function) {
  return give(value, name == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES &&
                             reinterpret_cast<Function*>(function)->name == "read_shared"
                         ? 128
                         : 0);
}
CUresult cuFuncGetParamInfo(CUfunction function, std::size_t index, std::size_t* offset, std::size_t* size) {
  const std::vector<drift::wire::Parameter>& all = reinterpret_cast<Function*>(function)->parameters;
  if (index >= all.size()) return CUDA_ERROR_INVALID_VALUE;
  *offset = all[index].offset;
  return give(size, all[index].size);
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned /*y*/, unsigned /*z*/,
                        unsigned threads, unsigned /*y*/, unsigned /*z*/, unsigned shared, CUstream stream,
                        void** values, void** extra) {
  REPORTED(cuLaunchKernel, (function, blocks, 1, 1, threads, 1, 1, shared, stream, values, extra),
           queue(node_for(function, {{blocks, 1, 1}, {threads, 1, 1}, shared}, values)));
}
CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** values, void** extra) {
  const bool starts_early =
      config->numAttrs == 1 && config->attrs->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  if ((config->numAttrs != 0 && !starts_early) || config->gridDimZ != 1 || config->blockDimZ != 1)
    return CUDA_ERROR_INVALID_VALUE;
  return cuLaunchKernel(function, config->gridDimX, 1, 1, config->blockDimX, 1, 1, config->sharedMemBytes,
                        config->hStream, values, extra);
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return give(stream, reinterpret_cast<CUstream>(&graphs.emplace_back()));
}
CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return give(id, std::bit_cast<unsigned long long>(stream));
}
CUresult cuStreamGetCaptureInfo(CUstream /*stream*/, CUstreamCaptureStatus* state, cuuint64_t* id) {
  *id = graphs.size();
  return give(state, capture == nullptr ? CU_STREAM_CAPTURE_STATUS_NONE : CU_STREAM_CAPTURE_STATUS_ACTIVE);
}
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  REPORTED(cuStreamBeginCapture_v2, (stream, mode), capture = &graphs.emplace_back());
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  REPORTED(cuStreamEndCapture, (stream, graph),
           *graph = reinterpret_cast<CUgraph>(std::exchange(capture, nullptr)));
}

CUresult cuGraphCreate(CUgraph* graph, unsigned /*flags*/) {
  return give(graph, reinterpret_cast<CUgraph>(&graphs.emplace_back()));
}
CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* earlier, std::size_t count,
                              const CUDA_KERNEL_NODE_PARAMS* launch) {
  Node made = node_for(*launch);
  for (std::size_t i = 0; i < count; ++i) made.earlier.insert(&node_of(earlier[i]));
  REPORTED(cuGraphAddKernelNode_v2, (node, graph, earlier, count, launch),
           *node = reinterpret_cast<CUgraphNode>(&graph_of(graph).emplace_back(made)));
}
CUresult add_edge(CUgraph /*graph*/, const CUgraphNode* from, const CUgraphNode* to) {
  return node_of(*to).earlier.insert(&node_of(*from)).second ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
ALIAS(cuGraphAddDependencies, add_edge);
CUresult cuGraphNodeGetType(CUgraphNode /*node*/, CUgraphNodeType* type) {
  return give(type, CU_GRAPH_NODE_TYPE_KERNEL);
}
CUresult cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode* out, CUgraphEdgeData* /*edges*/,
                                       std::size_t* count) {
  return list(node_of(node).earlier, out, count);
}
CUresult cuGraphNodeGetDependentNodes_v2(CUgraphNode node, CUgraphNode* out, CUgraphEdgeData* /*edges*/,
                                         std::size_t* count) {
  std::set<Node*> later;
  for (Graph& graph : graphs) {
    for (Node& other : graph) {
      if (other.original == nullptr && other.earlier.contains(&node_of(node))) later.insert(&other);
    }
  }
  return list(later, out, count);
}
CUresult cuGraphKernelNodeGetParams(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS* launch) {
  Node& node = node_of(handle);
  node.pointers.clear();
  for (const drift::wire::Parameter parameter : node.function->parameters)
    node.pointers.push_back(&node.arguments[parameter.offset]);
  return give(launch, CUDA_KERNEL_NODE_PARAMS{reinterpret_cast<CUfunction>(node.function), node.shape.grid[0],
                                              1, 1, node.shape.block[0], 1, 1, 0, node.pointers.data()});
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* runnable, CUgraph graph, unsigned long long flags) {
  Graph& copy = graphs.emplace_back();
  *runnable = reinterpret_cast<CUgraphExec>(&copy);
  REPORTED(cuGraphInstantiateWithFlags, (runnable, graph, flags),
           for (const Node& node : graph_of(graph)) copy.emplace_back(node).original = &node);
}
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec runnable, CUgraphNode handle,
                                        const CUDA_KERNEL_NODE_PARAMS* launch) {
  Node& node = *std::ranges::find(graph_of(runnable), &node_of(handle), &Node::original);
  const Node changed = node_for(*launch);
  REPORTED(cuGraphExecKernelNodeSetParams_v2, (runnable, handle, launch), node.function = changed.function,
           node.shape = changed.shape, node.arguments = changed.arguments);
}
CUresult cuGraphLaunch(CUgraphExec runnable, CUstream stream) {
  REPORTED(cuGraphLaunch, (runnable, stream), run_graph(graph_of(runnable)));
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
