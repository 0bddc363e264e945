#include "targets/cuda/launch_spy.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "support/errors.h"
#include "support/shared_library.h"
#include "targets/cuda/cuda.h"
#include "targets/cuda/toolkit.h"

namespace lastbit {
namespace {

// The few declarations of cupti_callbacks.h and cupti_driver_cbid.h that are needed.
constexpr int driver_domain = 1;
constexpr int resource_domain = 3;
constexpr std::uint32_t module_loaded = 6;
// CUPTI's ids of cuLaunchKernel, cuLaunchCooperativeKernel and cuLaunchKernelEx, each with its
// per-thread-stream variant.
constexpr std::array<std::uint32_t, 6> launch_calls{307, 442, 477, 478, 652, 653};
constexpr std::uint32_t first_launch_by_configuration = 652;

struct CallData {
  int site;
  const char* function;
  const void* parameters;
  void* returned;
  const char* symbol;
};

struct ModuleData {
  std::uint32_t id;
  std::size_t size;
  const char* cubin;
};

struct ResourceData {
  void* context;
  void* stream;
  const ModuleData* module;
};

using Callback = void (*)(void*, int, std::uint32_t, const void*);

struct Spy {
  SharedLibrary library = SharedLibrary::first_of(toolkit_library_names("libcupti"), "CUPTI was not found");
  int (*subscribe)(void**, Callback, void*) = library["cuptiSubscribe"];
  int (*enable)(std::uint32_t, void*, int, std::uint32_t) = library["cuptiEnableCallback"];
  int (*unsubscribe)(void*) = library["cuptiUnsubscribe"];
  void* subscriber = nullptr;
  std::atomic<bool> stays_on = false;
  std::atomic<bool> watches_all_threads = false;
  std::mutex mutex;
  std::deque<std::string> cubins;  // The newest first.
  std::vector<SeenLaunch> launches;
  std::size_t indexed = 0;  // So many of the oldest cubins are in `by_symbol`.
  std::map<std::string_view, std::vector<std::string_view>> by_symbol;
};

// Never freed, as CUPTI may call back until the process ends.
Spy* spy = nullptr;

// Set while a thread that has a lane watches its own launches.
thread_local std::vector<SeenLaunch>* own_launches = nullptr;

void on_call(void* /*user*/, int domain, std::uint32_t id, const void* data) {
  if (domain != resource_domain && own_launches == nullptr && !spy->watches_all_threads) return;
  const std::scoped_lock lock(spy->mutex);
  if (domain == resource_domain) {
    const ModuleData& module = *static_cast<const ResourceData*>(data)->module;
    if (module.cubin != nullptr) spy->cubins.emplace_front(module.cubin, module.size);
  } else if (const auto& call = *static_cast<const CallData*>(data);
             call.symbol != nullptr && call.site == 0) {
    // The sizes follow the function among the parameters, or open the configuration that comes first there.
    const auto* const first = static_cast<const unsigned* const*>(call.parameters);
    const unsigned* sizes =
        id >= first_launch_by_configuration ? *first : reinterpret_cast<const unsigned*>(first + 1);
    (own_launches != nullptr ? *own_launches : spy->launches)
        .push_back({call.symbol, {sizes[0], sizes[1], sizes[2]}, {sizes[3], sizes[4], sizes[5]}});
  }
}

void watch_launches(std::uint32_t is_on) {
  for (const std::uint32_t call : launch_calls) spy->enable(is_on, spy->subscriber, driver_domain, call);
}

// False if it cannot be done, or has been.
bool subscribe() {
  try {
    if (spy == nullptr) spy = new Spy;
  } catch (const Unavailable&) {
    return false;
  }
  return spy->subscriber == nullptr && spy->subscribe(&spy->subscriber, on_call, nullptr) == 0;
}

std::vector<SeenLaunch> watched(const std::function<void()>& work) {
  if (cuda_stream() != nullptr) {
    std::vector<SeenLaunch> launches;
    own_launches = &launches;
    const std::unique_ptr<Spy, void (*)(Spy*)> scope(spy, [](Spy*) { own_launches = nullptr; });
    work();
    return std::exchange(launches, {});
  }
  spy->launches.clear();
  {
    const std::unique_ptr<Spy, void (*)(Spy*)> scope(spy, [](Spy* own) {
      own->watches_all_threads = false;
      watch_launches(own->stays_on ? 1 : 0);
    });
    spy->watches_all_threads = true;
    watch_launches(1);
    work();
  }
  const std::scoped_lock lock(spy->mutex);
  return std::exchange(spy->launches, {});
}

}  // namespace

void start_launch_spy() {
  if (subscribe()) spy->enable(1, spy->subscriber, resource_domain, module_loaded);
}

bool keep_launch_spy_on(bool is_on) {
  if (spy == nullptr || spy->subscriber == nullptr) return false;
  watch_launches(is_on ? 1 : 0);
  return spy->stays_on.exchange(is_on);
}

std::string SeenLaunch::text() const {
  return fmt::format("{}x{}x{} blocks of {}x{}x{} threads", grid[0], grid[1], grid[2], block[0], block[1],
                     block[2]);
}

std::vector<SeenLaunch> launches_of(const std::function<void()>& work) {
  if (dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) == nullptr || !subscribe())
    return work(), std::vector<SeenLaunch>{};
  const std::unique_ptr<Spy, void (*)(Spy*)> scope(
      spy, [](Spy* own) { own->unsubscribe(std::exchange(own->subscriber, nullptr)); });
  return watched(work);
}

std::size_t launches_so_far() {
  if (spy == nullptr) return 0;
  const std::scoped_lock lock(spy->mutex);
  return spy->launches.size();
}

std::vector<LaunchedKernel> kernels_launched_by(const std::function<void()>& work) {
  if (spy == nullptr || spy->subscriber == nullptr) return {};
  Strings symbols;
  for (const SeenLaunch& launch : watched(work)) append_once(symbols, launch.symbol);
  const std::scoped_lock lock(spy->mutex);
  std::vector<LaunchedKernel> kernels;
  for (; spy->indexed < spy->cubins.size(); ++spy->indexed) {
    constexpr std::string_view prefix{"\0.text.", 7};
    const std::string_view cubin = spy->cubins[spy->cubins.size() - 1 - spy->indexed];
    const std::boyer_moore_horspool_searcher searcher(prefix.begin(), prefix.end());
    for (const char* at = cubin.begin(); (at = searcher(at, cubin.end()).second) != cubin.end();) {
      std::vector<std::string_view>& holders = spy->by_symbol[at];
      if (holders.empty() || holders.front().data() != cubin.data()) holders.insert(holders.begin(), cubin);
    }
  }
  for (const std::string& symbol : symbols) {
    const auto found = spy->by_symbol.find(symbol);
    for (const std::string_view cubin :
         found == spy->by_symbol.end() ? std::vector<std::string_view>(1) : found->second)
      kernels.push_back({symbol, cubin});
  }
  return kernels;
}

}  // namespace lastbit
