#include "drift/recorder/recorder.h"

#include <bit>

namespace lastbit::drift::recorder {
namespace {

using wire::Memory;

// A driver call has the same parameters as its per-thread-stream variant.
template <class Parameters>
const Parameters& given(const Call& call) {
  return *static_cast<const Parameters*>(call.data.functionParams);
}

std::uint64_t address_of(const void* pointer) { return std::bit_cast<std::uint64_t>(pointer); }

template <class P>
Site site_of(const Call& call) {
  CUstream stream = nullptr;
  if constexpr (requires(P p) { p.hStream; }) stream = given<P>(call).hStream;
  if constexpr (requires(P p) { p.config; }) stream = given<P>(call).config->hStream;
  if (stream == nullptr) stream = call.is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  return {call.data.contextUid, stream};
}

template <class P>
wire::Shape shape_of(const P& p) {
  return {{p.gridDimX, p.gridDimY, p.gridDimZ}, {p.blockDimX, p.blockDimY, p.blockDimZ}, p.sharedMemBytes};
}

template <class P>
void launch(const Call& call) {
  const P& p = given<P>(call);
  const Site site = site_of<P>(call);
  Launch launch{p.f, call.data.symbolName, {}, p.kernelParams};
  if constexpr (requires { p.extra; }) launch.extra = p.extra;
  if constexpr (requires { p.config; }) {
    launch.shape = shape_of(*p.config);
    launch.again = [&] {
      CUlaunchConfig config = *p.config;
      config.hStream = site.stream;
      return driver().cuLaunchKernelEx(&config, p.f, p.kernelParams, p.extra);
    };
  } else {
    launch.shape = shape_of(p);
    launch.again = [&] {
      const auto with = [&](auto function, auto... extra) {
        return function(p.f, p.gridDimX, p.gridDimY, p.gridDimZ, p.blockDimX, p.blockDimY, p.blockDimZ,
                        p.sharedMemBytes, site.stream, p.kernelParams, extra...);
      };
      return std::is_same_v<P, cuLaunchKernel_params> ? with(driver().cuLaunchKernel, launch.extra)
                                                      : with(driver().cuLaunchCooperativeKernel);
    };
  }
  call.recorder.begin(site, launch);
}

template <class P>
void copy(const Call& call) {
  const P& p = given<P>(call);
  Copy copy{.size = p.ByteCount};
  if constexpr (requires { p.dst; }) copy = {p.dst, p.src, p.ByteCount};
  if constexpr (requires { p.dstDevice; }) copy.destination = p.dstDevice;
  if constexpr (requires { p.dstHost; }) copy.destination = address_of(p.dstHost);
  if constexpr (requires { p.srcDevice; }) copy.source = p.srcDevice;
  if constexpr (requires { p.srcHost; }) copy.source = address_of(p.srcHost);
  call.recorder.begin(site_of<P>(call), copy);
}

template <class P>
void copy_box(const Call& call) {
  const auto& box = *given<P>(call).pCopy;
  if (box.dstMemoryType == CU_MEMORYTYPE_ARRAY) return call.recorder.journal.add_blind_spot(blind::textures);
  if (box.srcMemoryType == CU_MEMORYTYPE_ARRAY) return call.recorder.journal.add_blind_spot(blind::arrays);
  if (box.WidthInBytes == 0 || box.Height == 0) return;
  std::uint64_t source = (box.srcMemoryType == CU_MEMORYTYPE_HOST ? address_of(box.srcHost) : box.srcDevice) +
                         (box.srcY * box.srcPitch) + box.srcXInBytes;
  std::uint64_t destination =
      (box.dstMemoryType == CU_MEMORYTYPE_HOST ? address_of(box.dstHost) : box.dstDevice) +
      (box.dstY * box.dstPitch) + box.dstXInBytes;
  const bool reads = call.recorder.allocations.is_on_device(source);
  std::uint64_t rows = box.Height - 1;
  if constexpr (requires { box.Depth; }) {
    source += box.srcZ * box.srcHeight * box.srcPitch;
    destination += box.dstZ * box.dstHeight * box.dstPitch;
    rows += (box.Depth - 1) * (reads ? box.srcHeight : box.dstHeight);
  }
  call.recorder.begin(
      site_of<P>(call),
      {destination, source, (rows * (reads ? box.srcPitch : box.dstPitch)) + box.WidthInBytes, true});
}

template <class P>
void copy_batch(const Call& call) {
  const P& p = given<P>(call);
  for (std::size_t i = 0; i < p.count; ++i)
    call.recorder.begin(site_of<P>(call), Copy{p.dsts[i], p.srcs[i], p.sizes[i]});
}

template <class P>
void fill(const Call& call) {
  call.recorder.begin(site_of<P>(call), Copy{.destination = given<P>(call).dstDevice, .size = 1});
}

template <class P, Memory Kind = Memory::device>
void allocate(const Call& call) {
  const P& p = given<P>(call);
  Allocation made{.memory = Kind};
  std::optional<CUstream> stream;
  if constexpr (requires { p.dptr; }) made.address = *p.dptr;
  if constexpr (requires { p.pp; }) made.address = address_of(*p.pp);
  if constexpr (requires { p.bytesize; }) made.size = p.bytesize;
  if constexpr (requires { p.pPitch; }) made.size = *p.pPitch * p.Height;
  if constexpr (requires { p.hStream; }) stream = site_of<P>(call).stream;
  if (made.size != 0) call.recorder.allocated(call.data.contextUid, made, stream, true);
}

void pin(const Call& call) {
  const auto& p = given<cuMemHostRegister_v2_params>(call);
  CUdeviceptr address = 0;
  if (driver().cuMemHostGetDevicePointer(&address, p.p, 0) == CUDA_SUCCESS && address == address_of(p.p))
    call.recorder.allocated(call.data.contextUid, {address, p.bytesize, Memory::pinned}, std::nullopt, false);
}

void create(const Call& call) {
  const auto& p = given<cuMemCreate_params>(call);
  if (p.prop != nullptr && p.prop->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
    return call.recorder.journal.add_blind_spot(blind::host_outputs);
  call.recorder.mappings.create(*p.handle);
}

void share(const Call& call) {
  call.recorder.mappings.share(given<cuMemExportToShareableHandle_params>(call).handle);
}

void map(const Call& call) {
  const auto& p = given<cuMemMap_params>(call);
  call.recorder.mappings.map(p.handle, p.ptr, p.size);
}

// Only memory that nobody could write until now is filled.
void open_mapping(const Call& call) {
  const auto& p = given<cuMemSetAccess_params>(call);
  const bool is_fresh = call.recorder.mappings.take(p.ptr, p.size);
  CUdevice device = 0;
  if (driver().cuCtxGetDevice(&device) != CUDA_SUCCESS) return;
  for (const CUmemAccessDesc& access : std::span(p.desc, p.count)) {
    if (access.location.id != device) continue;
    call.recorder.allocations.remove(p.ptr, p.size);
    if (access.flags == CU_MEM_ACCESS_FLAGS_PROT_NONE) continue;
    const bool is_filled = is_fresh && access.flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    call.recorder.allocated(call.data.contextUid, {p.ptr, p.size, Memory::mapped}, std::nullopt, is_filled);
    if (!is_filled) call.recorder.journal.add_blind_spot(blind::mapped_memory);
  }
}

void unmap(const Call& call) {
  const auto& p = given<cuMemUnmap_params>(call);
  call.recorder.allocations.remove(p.ptr, p.size);
}

template <class P>
void release(const Call& call) {
  const P& p = given<P>(call);
  if constexpr (requires { p.dptr; }) call.recorder.allocations.remove(p.dptr);
  if constexpr (requires { p.p; }) call.recorder.allocations.remove(address_of(p.p));
}

template <class P>
void variable(const Call& call) {
  const P& p = given<P>(call);
  if (p.dptr != nullptr && p.bytes != nullptr)
    call.recorder.allocations.add({*p.dptr, *p.bytes, memory_of_variable(*p.dptr), call.data.contextUid},
                                  p.name);
}

template <class P>
void load(const Call& call) {
  call.recorder.kernels.name_last_load(*given<P>(call).module);
}

void ending_capture(const Call& call) {
  call.recorder.ending_capture(site_of<cuStreamEndCapture_params>(call));
}

void captured(const Call& call) {
  if (const CUgraph* graph = given<cuStreamEndCapture_params>(call).phGraph) call.recorder.captured(*graph);
}

template <class P>
void instantiate(const Call& call) {
  call.recorder.derived(*given<P>(call).phGraphExec, given<P>(call).hGraph);
}

// The graph is the first parameter, under one name or another.
void launch_graph(const Call& call) { call.recorder.launched(given<CUgraphExec>(call)); }

template <const BlindSpot& Spot>
void miss(const Call& call) {
  call.recorder.journal.add_blind_spot(Spot);
}

template <class Node>
void add_node(const Call& call, const Node& node) {
  CUfunction function = node.func;
  if constexpr (requires { node.kern; }) {
    if (function == nullptr) function = reinterpret_cast<CUfunction>(node.kern);
  }
  call.recorder.add_node(call.data.contextUid,
                         {.function = function, .parameters = node.kernelParams, .extra = node.extra});
}

void add_node(const Call& call, const CUDA_MEMCPY3D& copy) {
  Reach reach{call.data.contextUid};
  const bool stays_on_device =
      copy.dstMemoryType != CU_MEMORYTYPE_HOST &&
      call.recorder.allocations.reach(reach, wire::destination_key, copy.dstDevice) &&
      !reach.has_shared_memory;
  call.recorder.journal.add_blind_spot(stays_on_device ? blind::graph_kernels : blind::graph_nodes);
}

void add_node(const Call& call, const CUgraphNodeParams& node) {
  if (node.type == CU_GRAPH_NODE_TYPE_KERNEL) return add_node(call, node.kernel);
  if (node.type == CU_GRAPH_NODE_TYPE_MEMCPY) return add_node(call, node.memcpy.copyParams);
  call.recorder.journal.add_blind_spot(blind::graph_kernels);
}

template <class P>
void node(const Call& call) {
  const P& p = given<P>(call);
  if constexpr (requires { p.nodeParams; }) add_node(call, *p.nodeParams);
  if constexpr (requires { p.copyParams; }) add_node(call, *p.copyParams);
}

// The host has waited for the device, and may be about to crash.
void save(const Call& call) { call.recorder.save(); }

}  // namespace

// cuda.h renames these to their second versions, and a program may call either.
#undef cuGraphAddKernelNode
#undef cuGraphAddNode
#undef cuMemcpyBatchAsync
#undef cuMemcpy3DBatchAsync

#define LASTBIT_ID(name) CUPTI_DRIVER_TRACE_CBID_##name
#define LASTBIT_ONE(name, before, after) {LASTBIT_ID(name), false, before, after}
#define LASTBIT_TWO(name, twin, before, after) \
  LASTBIT_ONE(name, before, after), { LASTBIT_ID(name##_##twin), true, before, after }
// NOLINTBEGIN(bugprone-macro-parentheses): a template's name cannot stand in parentheses.
#define LASTBIT_AFTER(name, handler) LASTBIT_ONE(name, nullptr, handler<name##_params>)
#define LASTBIT_BEFORE(name, handler) LASTBIT_ONE(name, handler<name##_params>, nullptr)
#define LASTBIT_MISSED(name, spot) LASTBIT_ONE(name, nullptr, miss<blind::spot>)
#define LASTBIT_QUEUED(name, handler) LASTBIT_TWO(name, ptsz, handler<name##_params>, nullptr)
#define LASTBIT_WAITED(name, handler) LASTBIT_TWO(name, ptds, handler<name##_params>, save)
// NOLINTEND(bugprone-macro-parentheses)

std::vector<FollowedCall> followed_calls() {
  return {
      LASTBIT_QUEUED(cuLaunchKernel, launch),
      LASTBIT_QUEUED(cuLaunchKernelEx, launch),
      LASTBIT_QUEUED(cuLaunchCooperativeKernel, launch),
      LASTBIT_WAITED(cuMemcpy, copy),
      LASTBIT_WAITED(cuMemcpyPeer, copy),
      LASTBIT_WAITED(cuMemcpyHtoD_v2, copy),
      LASTBIT_WAITED(cuMemcpyDtoH_v2, copy),
      LASTBIT_WAITED(cuMemcpyDtoD_v2, copy),
      LASTBIT_WAITED(cuMemcpy2D_v2, copy_box),
      LASTBIT_WAITED(cuMemcpy2DUnaligned_v2, copy_box),
      LASTBIT_WAITED(cuMemcpy3D_v2, copy_box),
      LASTBIT_WAITED(cuMemcpy3DPeer, copy_box),
      LASTBIT_QUEUED(cuMemcpyAsync, copy),
      LASTBIT_QUEUED(cuMemcpyPeerAsync, copy),
      LASTBIT_QUEUED(cuMemcpyHtoDAsync_v2, copy),
      LASTBIT_QUEUED(cuMemcpyDtoHAsync_v2, copy),
      LASTBIT_QUEUED(cuMemcpyDtoDAsync_v2, copy),
      LASTBIT_QUEUED(cuMemcpy2DAsync_v2, copy_box),
      LASTBIT_QUEUED(cuMemcpy3DAsync_v2, copy_box),
      LASTBIT_QUEUED(cuMemcpy3DPeerAsync, copy_box),
#if CUDA_VERSION >= 12080
      LASTBIT_QUEUED(cuMemcpyBatchAsync, copy_batch),
      LASTBIT_TWO(cuMemcpy3DBatchAsync, ptsz, nullptr, miss<blind::batched_boxes>),
#endif
#if CUDA_VERSION >= 13000
      LASTBIT_TWO(cuMemcpy3DBatchAsync_v2, ptsz, nullptr, miss<blind::batched_boxes>),
      LASTBIT_QUEUED(cuMemcpyBatchAsync_v2, copy_batch),
      LASTBIT_ONE(cuCtxSynchronize_v2, nullptr, save),
#endif
      LASTBIT_WAITED(cuMemsetD8_v2, fill),
      LASTBIT_WAITED(cuMemsetD16_v2, fill),
      LASTBIT_WAITED(cuMemsetD32_v2, fill),
      LASTBIT_WAITED(cuMemsetD2D8_v2, fill),
      LASTBIT_WAITED(cuMemsetD2D16_v2, fill),
      LASTBIT_WAITED(cuMemsetD2D32_v2, fill),
      LASTBIT_QUEUED(cuMemsetD8Async, fill),
      LASTBIT_QUEUED(cuMemsetD16Async, fill),
      LASTBIT_QUEUED(cuMemsetD32Async, fill),
      LASTBIT_QUEUED(cuMemsetD2D8Async, fill),
      LASTBIT_QUEUED(cuMemsetD2D16Async, fill),
      LASTBIT_QUEUED(cuMemsetD2D32Async, fill),
      LASTBIT_AFTER(cuMemAlloc_v2, allocate),
      LASTBIT_AFTER(cuMemAllocPitch_v2, allocate),
      LASTBIT_TWO(cuMemAllocAsync, ptsz, nullptr, allocate<cuMemAllocAsync_params>),
      LASTBIT_TWO(cuMemAllocFromPoolAsync, ptsz, nullptr, allocate<cuMemAllocFromPoolAsync_params>),
      LASTBIT_ONE(cuMemAllocManaged, nullptr, (allocate<cuMemAllocManaged_params, Memory::managed>)),
      LASTBIT_ONE(cuMemHostAlloc, nullptr, (allocate<cuMemHostAlloc_params, Memory::pinned>)),
      LASTBIT_ONE(cuMemAllocHost_v2, nullptr, (allocate<cuMemAllocHost_v2_params, Memory::pinned>)),
      LASTBIT_ONE(cuMemHostRegister_v2, nullptr, pin),
      LASTBIT_ONE(cuMemCreate, nullptr, create),
      LASTBIT_ONE(cuMemExportToShareableHandle, nullptr, share),
      LASTBIT_ONE(cuMemMap, nullptr, map),
      LASTBIT_ONE(cuMemSetAccess, nullptr, open_mapping),
      LASTBIT_ONE(cuMemUnmap, unmap, nullptr),
      LASTBIT_BEFORE(cuMemFree_v2, release),
      LASTBIT_BEFORE(cuMemFreeHost, release),
      LASTBIT_BEFORE(cuMemHostUnregister, release),
      LASTBIT_QUEUED(cuMemFreeAsync, release),
      LASTBIT_AFTER(cuModuleGetGlobal_v2, variable),
      LASTBIT_AFTER(cuLibraryGetGlobal, variable),
      LASTBIT_AFTER(cuModuleLoad, load),
      LASTBIT_AFTER(cuModuleLoadData, load),
      LASTBIT_AFTER(cuModuleLoadDataEx, load),
      LASTBIT_AFTER(cuModuleLoadFatBinary, load),
      LASTBIT_TWO(cuStreamEndCapture, ptsz, ending_capture, captured),
      LASTBIT_AFTER(cuGraphInstantiateWithFlags, instantiate),
      LASTBIT_TWO(cuGraphInstantiateWithParams, ptsz, nullptr,
                  instantiate<cuGraphInstantiateWithParams_params>),
      LASTBIT_TWO(cuGraphLaunch, ptsz, nullptr, launch_graph),
      LASTBIT_AFTER(cuGraphAddKernelNode, node),
      LASTBIT_AFTER(cuGraphAddKernelNode_v2, node),
      LASTBIT_AFTER(cuGraphKernelNodeSetParams_v2, node),
      LASTBIT_AFTER(cuGraphExecKernelNodeSetParams_v2, node),
      LASTBIT_AFTER(cuGraphAddMemcpyNode, node),
      LASTBIT_AFTER(cuGraphMemcpyNodeSetParams, node),
      LASTBIT_AFTER(cuGraphExecMemcpyNodeSetParams, node),
      LASTBIT_AFTER(cuGraphAddNode, node),
      LASTBIT_AFTER(cuGraphAddNode_v2, node),
      LASTBIT_AFTER(cuGraphNodeSetParams, node),
      LASTBIT_AFTER(cuGraphExecNodeSetParams, node),
      LASTBIT_MISSED(cuGraphAddMemAllocNode, unknown_memory),
      LASTBIT_MISSED(cuArrayCreate_v2, textures),
      LASTBIT_MISSED(cuArray3DCreate_v2, textures),
      LASTBIT_MISSED(cuMipmappedArrayCreate, textures),
      LASTBIT_MISSED(cuMemcpyAtoH_v2, arrays),
      LASTBIT_MISSED(cuMemcpyAtoH_v2_ptds, arrays),
      LASTBIT_MISSED(cuMemcpyAtoHAsync_v2, arrays),
      LASTBIT_MISSED(cuMemcpyAtoHAsync_v2_ptsz, arrays),
      LASTBIT_MISSED(cuIpcOpenMemHandle_v2, other_process),
      LASTBIT_MISSED(cuMemImportFromShareableHandle, other_process),
      LASTBIT_MISSED(cuMemPoolImportPointer, other_process),
      LASTBIT_MISSED(cuImportExternalMemory, other_api),
      LASTBIT_MISSED(cuGraphicsMapResources, other_api),
      LASTBIT_MISSED(cuGraphicsMapResources_ptsz, other_api),
      LASTBIT_MISSED(cuLaunch, old_launches),
      LASTBIT_MISSED(cuLaunchGrid, old_launches),
      LASTBIT_MISSED(cuLaunchGridAsync, old_launches),
      LASTBIT_MISSED(cuLaunchCooperativeKernelMultiDevice, old_launches),
      LASTBIT_ONE(cuCtxSynchronize, nullptr, save),
      LASTBIT_ONE(cuEventSynchronize, nullptr, save),
      LASTBIT_TWO(cuStreamSynchronize, ptsz, nullptr, save),
  };
}

}  // namespace lastbit::drift::recorder
