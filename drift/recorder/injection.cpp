// The driver loads this library into a program through CUDA_INJECTION64_PATH. It subscribes to CUPTI, and
// sees to it that nothing that goes wrong here harms the program.
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <functional>
#include <thread>

#include "drift/recorder/calls.h"
#include "drift/recorder/settings.h"

namespace lastbit::drift::recorder {
namespace {

struct Injection {
  Recorder recorder;
  Graphs graphs{recorder};

  std::vector<FollowedCall> calls{CUPTI_DRIVER_TRACE_CBID_SIZE};
};

// Never freed, as CUPTI may call back until the process ends.
Injection* injection = nullptr;
// After the end of a block, or in a forked child: that has no GPU, and another thread may have held a lock.
std::atomic<bool> is_off = false;
std::function<void()> unsubscribe;
// The recorder's own calls to the driver are reported too.
thread_local bool is_inside = false;

void on_call(const FollowedCall& followed, const CUpti_CallbackData& data) {
  const Call call{injection->recorder, injection->graphs, data, followed.is_per_thread};
  if (followed.interrupts) call.recorder.interrupt();
  if (data.callbackSite == CUPTI_API_ENTER) {
    if (followed.before != nullptr) followed.before(call);
    return;
  }
  call.recorder.end();
  if (followed.after != nullptr && *static_cast<const CUresult*>(data.functionReturnValue) == CUDA_SUCCESS)
    followed.after(call);
}

void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  Recorder& recorder = injection->recorder;
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) return recorder.end_context(data.context);
  const auto& module = *static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) return recorder.kernels.on_unload(module.moduleId);
  if (module.pCubin != nullptr) recorder.kernels.on_load(module.moduleId, {module.pCubin, module.cubinSize});
}

template <class Body>
void harmlessly(Body body) {
  if (is_off) return;
  const bool was_inside = std::exchange(is_inside, true);
  try {
    body();
  } catch (const std::exception& error) {
    injection->recorder.journal.add_blind_spot(std::string("some calls, as ") + error.what());
  }
  is_inside = was_inside;
}

void CUPTIAPI on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    harmlessly([&] { on_resource(id, *static_cast<const CUpti_ResourceData*>(data)); });
  } else if (!is_inside && id < injection->calls.size()) {
    harmlessly([&] { on_call(injection->calls[id], *static_cast<const CUpti_CallbackData*>(data)); });
  }
}

// A second copy of CUPTI would fight with one that the program has loaded, as PyTorch does.
SharedLibrary* load_cupti() {
  Strings names = split(environment_variable(settings::cupti), ':');
  for (const char* name : {"libcupti.so.12", "libcupti.so.13"}) {
    if (dlopen(name, RTLD_NOW | RTLD_NOLOAD) != nullptr) names.insert(names.begin(), name);
  }
  return new SharedLibrary(
      SharedLibrary::first_of(names, "CUPTI was not found; install the CUDA Toolkit's cuda-cupti"));
}

void subscribe() {
  static const SharedLibrary* const cupti = load_cupti();
  decltype(cuptiSubscribe)* const start = (*cupti)["cuptiSubscribe"];
  decltype(cuptiEnableCallback)* const enable = (*cupti)["cuptiEnableCallback"];
  driver();
  CUpti_SubscriberHandle subscriber = nullptr;
  if (const CUptiResult result = start(&subscriber, on_callback, nullptr); result != CUPTI_SUCCESS) {
    throw std::runtime_error(result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
                                 ? "a profiler or a debugger is using CUPTI, which allows only one"
                                 : "CUPTI refused with error " + std::to_string(result));
  }
  unsubscribe = [subscriber] {
    static_cast<decltype(cuptiUnsubscribe)*>((*cupti)["cuptiUnsubscribe"])(subscriber);
  };
  for (const auto table : {stream_calls, order_calls, memory_calls, graph_calls}) {
    for (const FollowedCall& call : table()) {
      injection->calls[call.id] = call;
      injection->calls[call.id].interrupts = table != stream_calls;
      enable(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, call.id);
    }
  }
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
        CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING})
    enable(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
}

void keep_saving() {
  // The program's signals are for its own threads.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  for (; !is_off; std::this_thread::sleep_for(std::chrono::milliseconds(4))) injection->recorder.save();
}

void finish() {
  harmlessly([] { injection->recorder.settle(); });
}

}  // namespace

void on_tensor(NewTensor tensor) noexcept {
  Recorder& recorder = injection->recorder;
  harmlessly([&] {
    if (tensor.size == 0) return recorder.allocations.free_tensor(tensor.address);
    recorder.names.describe(tensor);
    recorder.allocated_tensor(tensor);
  });
}

void on_scope_start(const TorchScope& scope) noexcept {
  harmlessly([&] { injection->recorder.names.enter(scope); });
}

void on_scope_end(const void* scope) noexcept {
  harmlessly([&] {
    injection->recorder.names.leave(scope);
    injection->recorder.end_operation();
  });
}

}  // namespace lastbit::drift::recorder

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  using namespace lastbit::drift::recorder;
  if (injection != nullptr) return 1;
  injection = new Injection;
  try {
    subscribe();
    pthread_atfork(nullptr, nullptr, [] { is_off = true; });
    hook_pytorch();
    std::thread(keep_saving).detach();
    static_cast<void>(std::atexit(finish));
  } catch (const std::exception& error) {
    injection->recorder.journal.add_blind_spot(std::string("a whole process, as ") + error.what());
    injection->recorder.save();
  }
  return 1;
}

// The rest is for `with lastbit.recording()`, which loads a copy of this library into a running program.

// Memory that PyTorch has already: a pool, or a tensor in one. `type` is a c10::ScalarType, or -1.
extern "C" [[gnu::visibility("default")]] void lastbit_adopt(bool is_pool, std::uint64_t address,
                                                             std::uint64_t size, CUstream stream, int type) {
  using namespace lastbit::drift::recorder;
  harmlessly([&] {
    Allocations& allocations = injection->recorder.allocations;
    if (!is_pool)
      return allocations.adopt_tensor(
          {address, size, stream == nullptr ? CU_STREAM_LEGACY : stream, torch::element_of(type)});
    // Mapped memory belongs to no context.
    CUcontext context = nullptr;
    driver().cuPointerGetAttribute(static_cast<void*>(&context), CU_POINTER_ATTRIBUTE_CONTEXT, address);
    if (context == nullptr) driver().cuCtxGetCurrent(&context);
    injection->recorder.allocated({.address = address, .size = size, .context = context}, std::nullopt,
                                  false);
  });
}

extern "C" [[gnu::visibility("default")]] void lastbit_detach() {
  using namespace lastbit::drift::recorder;
  finish();
  if (unsubscribe) unsubscribe();
  is_off = true;
  unhook_pytorch();
  injection->recorder.journal.flush();
}
