// The driver's calls that the recorder follows, and what it does at each.
#pragma once

#include <cupti.h>

#include "drift/recorder/graphs.h"

namespace lastbit::drift::recorder {

struct Call {
  Recorder& recorder;
  Graphs& graphs;
  const CUpti_CallbackData& data;
  bool is_per_thread;  // The null stream means this thread's own.

  // A driver call has the same parameters as its per-thread-stream variant.
  template <class Parameters>
  [[nodiscard]] const Parameters& given() const {
    return *static_cast<const Parameters*>(data.functionParams);
  }

  template <class P>
  [[nodiscard]] Site site() const {
    CUstream stream = nullptr;
    if constexpr (requires(P p) { p.hStream; }) stream = given<P>().hStream;
    if constexpr (requires(P p) { p.stream; }) stream = given<P>().stream;
    if constexpr (requires(P p) { p.config; }) stream = given<P>().config->hStream;
    if (stream == nullptr) stream = is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
    return {data.context, stream};
  }
};

struct FollowedCall {
  using Handler = void (*)(const Call&);
  CUpti_CallbackId id;
  bool is_per_thread;
  Handler before;           // Either may be null.
  Handler after;            // Only if the call succeeded.
  bool interrupts = false;  // See Recorder::interrupt.
};

template <const BlindSpot& Spot>
void miss(const Call& call) {
  call.recorder.journal.add_blind_spot(Spot);
}

std::vector<FollowedCall> stream_calls();
std::vector<FollowedCall> order_calls();
std::vector<FollowedCall> memory_calls();
std::vector<FollowedCall> graph_calls();

// Has PyTorch, if the program has loaded it, call the three below from now on.
void hook_pytorch();
void unhook_pytorch();
// The size is 0 when the tensor is freed.
void on_tensor(NewTensor tensor) noexcept;
void on_scope_start(const TorchScope& scope) noexcept;
void on_scope_end(const void* scope) noexcept;

}  // namespace lastbit::drift::recorder

// cuda.h renames these to their later versions, and a program may call any.
#undef cuGraphAddDependencies
#undef cuGraphAddKernelNode
#undef cuGraphAddNode
#undef cuGraphExecKernelNodeSetParams
#undef cuGraphExecUpdate
#undef cuGraphInstantiate
#undef cuGraphKernelNodeSetParams
#undef cuIpcOpenMemHandle
#undef cuMemcpyBatchAsync
#undef cuMemcpy3DBatchAsync
#undef cuStreamBatchMemOp
#undef cuStreamBeginCapture
#undef cuStreamWriteValue32
#undef cuStreamWriteValue64

// Rows of those tables.
#define LASTBIT_ID(name) CUPTI_DRIVER_TRACE_CBID_##name
#define LASTBIT_ONE(name, before, after) {LASTBIT_ID(name), false, before, after}
#define LASTBIT_TWO(name, twin, before, after) \
  LASTBIT_ONE(name, before, after), { LASTBIT_ID(name##_##twin), true, before, after }
// NOLINTBEGIN(bugprone-macro-parentheses): a template's name cannot stand in parentheses.
#define LASTBIT_AFTER(name, handler) LASTBIT_ONE(name, nullptr, handler<name##_params>)
#define LASTBIT_BEFORE(name, handler) LASTBIT_ONE(name, handler<name##_params>, nullptr)
#define LASTBIT_MISSED(name, spot) LASTBIT_ONE(name, nullptr, miss<blind::spot>)
#define LASTBIT_BOTH_MISSED(name, twin, spot) LASTBIT_TWO(name, twin, nullptr, miss<blind::spot>)
#define LASTBIT_QUEUED(name, handler) LASTBIT_TWO(name, ptsz, handler<name##_params>, nullptr)
#define LASTBIT_WAITED(name, handler) LASTBIT_TWO(name, ptds, handler<name##_params>, save)
// NOLINTEND(bugprone-macro-parentheses)
