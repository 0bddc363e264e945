// Calls that queue work, or wait for it.
#include "drift/recorder/calls.h"

namespace lastbit::drift::recorder {
namespace {

template <class P>
void launch(const Call& call) {
  const P& p = call.given<P>();
  Launch launch{p.f, {}, p.kernelParams};
  Snapshot::Configuration& configuration = launch.configuration;
  if constexpr (requires { p.extra; }) launch.extra = p.extra;
  if constexpr (requires { p.config; }) {
    configuration.shape = shape_of(*p.config);
    for (const auto& [id, padding, value] : std::span(p.config->attrs, p.config->numAttrs)) {
      if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) configuration.is_cooperative = value.cooperative;
      if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        configuration.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    }
  } else {
    configuration = {shape_of(p), {}, std::is_same_v<P, cuLaunchCooperativeKernel_params>};
  }
  call.recorder.begin(call.site<P>(), launch);
}

template <class P>
void copy(const Call& call) {
  const P& p = call.given<P>();
  Copy copy{.size = p.ByteCount};
  if constexpr (requires { p.dst; }) copy = {p.dst, p.src, p.ByteCount};
  if constexpr (requires { p.dstDevice; }) copy.destination = p.dstDevice;
  if constexpr (requires { p.dstHost; }) copy.destination = std::bit_cast<std::uint64_t>(p.dstHost);
  if constexpr (requires { p.srcDevice; }) copy.source = p.srcDevice;
  if constexpr (requires { p.srcHost; }) copy.source = std::bit_cast<std::uint64_t>(p.srcHost);
  call.recorder.begin(call.site<P>(), copy);
}

template <class P>
void copy_box(const Call& call) {
  call.recorder.begin(call.site<P>(), copy_of(call.recorder, *call.given<P>().pCopy));
}

#if CUDA_VERSION >= 12080
template <class P>
void copy_batch(const Call& call) {
  const P& p = call.given<P>();
  for (std::size_t i = 0; i < p.count; ++i)
    call.recorder.begin(call.site<P>(), Copy{p.dsts[i], p.srcs[i], p.sizes[i]});
}

// Between two pointers, an element is a byte. A row or a layer of size 0 is as large as the extent.
template <class P>
void copy_boxes(const Call& call) {
  const P& p = call.given<P>();
  for (const CUDA_MEMCPY3D_BATCH_OP& op : std::span(p.opList, p.numOps)) {
    const auto type_of = [](const CUmemcpy3DOperand& side) {
      return side.type == CU_MEMCPY_OPERAND_TYPE_ARRAY ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_UNIFIED;
    };
    const CUDA_MEMCPY3D box{.srcMemoryType = type_of(op.src),
                            .srcDevice = op.src.op.ptr.ptr,
                            .srcPitch = std::max(op.src.op.ptr.rowLength, op.extent.width),
                            .srcHeight = std::max(op.src.op.ptr.layerHeight, op.extent.height),
                            .dstMemoryType = type_of(op.dst),
                            .dstDevice = op.dst.op.ptr.ptr,
                            .dstPitch = std::max(op.dst.op.ptr.rowLength, op.extent.width),
                            .dstHeight = std::max(op.dst.op.ptr.layerHeight, op.extent.height),
                            .WidthInBytes = op.extent.width,
                            .Height = op.extent.height,
                            .Depth = op.extent.depth};
    call.recorder.begin(call.site<P>(), copy_of(call.recorder, box));
  }
}
#endif

template <class P>
void fill(const Call& call) {
  call.recorder.begin(call.site<P>(), fill_at(call.given<P>().dstDevice));
}

template <class P>
void write_value(const Call& call) {
  call.recorder.begin(call.site<P>(), fill_at(call.given<P>().addr));
}

template <class P>
void write_values(const Call& call) {
  for (const CUstreamBatchMemOpParams& step : std::span(call.given<P>().paramArray, call.given<P>().count)) {
    if (step.operation == CU_STREAM_MEM_OP_WRITE_VALUE_32 ||
        step.operation == CU_STREAM_MEM_OP_WRITE_VALUE_64)
      call.recorder.begin(call.site<P>(), fill_at(step.writeValue.address));
  }
}

// The host has waited for the device, and may be about to crash.
void save(const Call& call) { call.recorder.save(); }

}  // namespace

std::vector<FollowedCall> stream_calls() {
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
      LASTBIT_QUEUED(cuMemcpy3DBatchAsync, copy_boxes),
      LASTBIT_BOTH_MISSED(cuMemBatchDecompressAsync, ptsz, decompression),
#endif
#if CUDA_VERSION >= 13000
      LASTBIT_QUEUED(cuMemcpy3DBatchAsync_v2, copy_boxes),
      LASTBIT_QUEUED(cuMemcpyBatchAsync_v2, copy_batch),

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
      LASTBIT_QUEUED(cuStreamWriteValue32, write_value),
      LASTBIT_QUEUED(cuStreamWriteValue32_v2, write_value),
      LASTBIT_QUEUED(cuStreamWriteValue64, write_value),
      LASTBIT_QUEUED(cuStreamWriteValue64_v2, write_value),
      LASTBIT_QUEUED(cuStreamBatchMemOp, write_values),
      LASTBIT_QUEUED(cuStreamBatchMemOp_v2, write_values),
      LASTBIT_BOTH_MISSED(cuMemcpyAtoH_v2, ptds, arrays),
      LASTBIT_BOTH_MISSED(cuMemcpyAtoHAsync_v2, ptsz, arrays),
      LASTBIT_BOTH_MISSED(cuMemcpyAtoD_v2, ptds, textures),
      LASTBIT_BOTH_MISSED(cuMemcpyAtoA_v2, ptds, textures),
      LASTBIT_BOTH_MISSED(cuMemcpyDtoA_v2, ptds, textures),
      LASTBIT_BOTH_MISSED(cuMemcpyHtoA_v2, ptds, textures),
      LASTBIT_BOTH_MISSED(cuMemcpyHtoAAsync_v2, ptsz, textures),
      LASTBIT_MISSED(cuLaunch, old_launches),
      LASTBIT_MISSED(cuLaunchGrid, old_launches),
      LASTBIT_MISSED(cuLaunchGridAsync, old_launches),
      LASTBIT_MISSED(cuLaunchCooperativeKernelMultiDevice, old_launches),
  };
}

std::vector<FollowedCall> order_calls() {
  return {
      LASTBIT_ONE(cuCtxSynchronize, nullptr, save),
      LASTBIT_ONE(cuEventSynchronize, nullptr, save),
      LASTBIT_TWO(cuStreamSynchronize, ptsz, nullptr, save),
      LASTBIT_TWO(cuStreamQuery, ptsz, nullptr, nullptr),
      LASTBIT_TWO(cuEventRecord, ptsz, nullptr, nullptr),
      LASTBIT_TWO(cuEventRecordWithFlags, ptsz, nullptr, nullptr),
      LASTBIT_TWO(cuStreamWaitEvent, ptsz, nullptr, nullptr),
      LASTBIT_TWO(cuLaunchHostFunc, ptsz, nullptr, nullptr),
      LASTBIT_TWO(cuStreamAddCallback, ptsz, nullptr, nullptr),
      LASTBIT_TWO(cuStreamBeginCapture, ptsz, nullptr, nullptr),
      LASTBIT_TWO(cuStreamBeginCapture_v2, ptsz, nullptr, nullptr),
      LASTBIT_TWO(cuStreamBeginCaptureToGraph, ptsz, nullptr, nullptr),
      LASTBIT_ONE(cuStreamDestroy_v2, nullptr, nullptr),
      LASTBIT_ONE(cuCtxDestroy_v2, nullptr, nullptr),
      LASTBIT_ONE(cuDevicePrimaryCtxRelease_v2, nullptr, nullptr),
      LASTBIT_ONE(cuDevicePrimaryCtxReset_v2, nullptr, nullptr),
#if CUDA_VERSION >= 13000
      LASTBIT_ONE(cuCtxSynchronize_v2, nullptr, save),
#endif
  };
}

}  // namespace lastbit::drift::recorder
