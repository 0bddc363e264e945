// Calls that make memory, share it or take it away.
#include "drift/recorder/calls.h"

namespace lastbit::drift::recorder {
namespace {

template <class P, wire::Memory Kind = wire::Memory::device>
void allocate(const Call& call) {
  const P& p = call.given<P>();
  Allocation made{.memory = Kind, .context = call.data.context};
  std::optional<CUstream> stream;
  if constexpr (requires { p.dptr; }) made.address = *p.dptr;
  if constexpr (requires { p.pp; }) made.address = std::bit_cast<std::uint64_t>(*p.pp);
  if constexpr (requires { p.bytesize; }) made.size = p.bytesize;
  if constexpr (requires { p.pPitch; }) made.size = *p.pPitch * p.Height;
  if constexpr (requires { p.hStream; }) stream = call.site<P>().stream;
  if (made.size != 0) call.recorder.allocated(made, stream, true);
  if (!stream) hook_pytorch();
}

void pin(const Call& call) {
  const auto& p = call.given<cuMemHostRegister_v2_params>();
  CUdeviceptr address = 0;
  if (driver().cuMemHostGetDevicePointer(&address, p.p, 0) == CUDA_SUCCESS &&
      address == std::bit_cast<std::uint64_t>(p.p))
    call.recorder.allocated({address, p.bytesize, wire::Memory::pinned, call.data.context}, std::nullopt,
                            false);
}

void create(const Call& call) {
  const auto& p = call.given<cuMemCreate_params>();
  if (p.prop != nullptr && p.prop->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
    return call.recorder.journal.add_blind_spot(blind::host_outputs);
  call.recorder.mappings.create(*p.handle);
}

void share(const Call& call) {
  call.recorder.mappings.share(call.given<cuMemExportToShareableHandle_params>().handle);
}

void map(const Call& call) {
  const auto& p = call.given<cuMemMap_params>();
  call.recorder.mappings.map(p.handle, p.ptr, p.size);
}

// Only memory that nobody could write until now is filled.
void open_mapping(const Call& call) {
  const auto& p = call.given<cuMemSetAccess_params>();
  const bool is_fresh = call.recorder.mappings.take(p.ptr, p.size);
  CUdevice device = 0;
  if (driver().cuCtxGetDevice(&device) != CUDA_SUCCESS) return;
  for (const CUmemAccessDesc& access : std::span(p.desc, p.count)) {
    if (access.location.id != device) continue;
    if (access.flags == CU_MEM_ACCESS_FLAGS_PROT_NONE) return call.recorder.freeing(p.ptr, p.size);
    if (!is_fresh && call.recorder.allocations.is_known(p.ptr) &&
        call.recorder.allocations.is_known(p.ptr + p.size - 1))
      return;
    const bool is_filled = is_fresh && access.flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    call.recorder.allocated({p.ptr, p.size, wire::Memory::mapped, call.data.context}, std::nullopt,
                            is_filled);
    if (!is_filled) call.recorder.journal.add_blind_spot(blind::mapped_memory);
  }
  hook_pytorch();
}

template <class P>
void release(const Call& call) {
  const P& p = call.given<P>();
  if constexpr (requires { p.dptr; }) call.recorder.freeing(p.dptr);
  if constexpr (requires { p.p; }) call.recorder.freeing(std::bit_cast<std::uint64_t>(p.p));
  if constexpr (requires { p.ptr; }) call.recorder.freeing(p.ptr, p.size);
}

template <class P>
void variable(const Call& call) {
  const P& p = call.given<P>();
  if (p.dptr != nullptr && p.bytes != nullptr)
    call.recorder.allocations.add({.address = *p.dptr,
                                   .size = *p.bytes,
                                   .memory = memory_of_variable(*p.dptr),
                                   .context = call.data.context,
                                   .name = p.name});
}

template <class P>
void load(const Call& call) {
  call.recorder.kernels.name_last_load(*call.given<P>().module);
}

template <class P>
void peer(const Call& call) {
  call.recorder.allocations.allow_peer(call.data.context, call.given<P>().peerContext,
                                       std::is_same_v<P, cuCtxEnablePeerAccess_params>);
}

}  // namespace

std::vector<FollowedCall> memory_calls() {
  return {
      LASTBIT_AFTER(cuMemAlloc_v2, allocate),
      LASTBIT_AFTER(cuMemAllocPitch_v2, allocate),
      LASTBIT_TWO(cuMemAllocAsync, ptsz, nullptr, allocate<cuMemAllocAsync_params>),
      LASTBIT_TWO(cuMemAllocFromPoolAsync, ptsz, nullptr, allocate<cuMemAllocFromPoolAsync_params>),
      LASTBIT_ONE(cuMemAllocManaged, nullptr, (allocate<cuMemAllocManaged_params, wire::Memory::managed>)),
      LASTBIT_ONE(cuMemHostAlloc, nullptr, (allocate<cuMemHostAlloc_params, wire::Memory::pinned>)),
      LASTBIT_ONE(cuMemAllocHost_v2, nullptr, (allocate<cuMemAllocHost_v2_params, wire::Memory::pinned>)),
      LASTBIT_ONE(cuMemHostRegister_v2, nullptr, pin),
      LASTBIT_ONE(cuMemCreate, nullptr, create),
      LASTBIT_ONE(cuMemExportToShareableHandle, nullptr, share),
      LASTBIT_ONE(cuMemMap, nullptr, map),
      LASTBIT_ONE(cuMemSetAccess, nullptr, open_mapping),
      LASTBIT_BEFORE(cuMemUnmap, release),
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
      LASTBIT_AFTER(cuCtxEnablePeerAccess, peer),
      LASTBIT_AFTER(cuCtxDisablePeerAccess, peer),
      LASTBIT_MISSED(cuArrayCreate_v2, textures),
      LASTBIT_MISSED(cuArray3DCreate_v2, textures),
      LASTBIT_MISSED(cuMipmappedArrayCreate, textures),
      LASTBIT_MISSED(cuMulticastCreate, multicast),
      LASTBIT_MISSED(cuIpcOpenMemHandle, other_process),
      LASTBIT_MISSED(cuIpcOpenMemHandle_v2, other_process),
      LASTBIT_MISSED(cuMemImportFromShareableHandle, other_process),
      LASTBIT_MISSED(cuMemPoolImportPointer, other_process),
      LASTBIT_MISSED(cuImportExternalMemory, other_api),
      LASTBIT_BOTH_MISSED(cuGraphicsMapResources, ptsz, other_api),
      LASTBIT_BOTH_MISSED(cuGLMapBufferObject_v2, ptds, other_api),
      LASTBIT_BOTH_MISSED(cuGLMapBufferObjectAsync_v2, ptsz, other_api),
      LASTBIT_MISSED(cuGraphicsEGLRegisterImage, other_api),
      LASTBIT_MISSED(cuEGLStreamConsumerAcquireFrame, other_api),
      LASTBIT_MISSED(cuEGLStreamProducerPresentFrame, other_api),
  };
}

}  // namespace lastbit::drift::recorder
