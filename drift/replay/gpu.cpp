#include "drift/replay/gpu.h"

#include <bit>
#include <cstring>
#include <thread>

#include "support/errors.h"
#include "targets/cuda/driver_calls.h"

namespace lastbit::drift {
namespace {

using Handle = ReplayGpu::Handle;

// Numbers and layouts from cuda.h.
constexpr int not_ready = 600;
constexpr int most_shared_memory = 97;
constexpr int static_shared_bytes = 1;
constexpr int most_dynamic_shared_bytes = 8;
constexpr int allows_large_clusters = 14;
constexpr unsigned non_blocking = 1;

struct LaunchAttribute {
  enum Id : std::uint64_t { cooperative = 2, cluster = 4 } id;  // NOLINT(performance-enum-size)
  std::array<std::uint32_t, 16> value;
};

struct LaunchConfig {
  wire::Shape shape;
  Handle stream = nullptr;
  const LaunchAttribute* attributes = nullptr;
  unsigned attribute_count = 0;
};

struct AllocationKind {
  int is_pinned = 1;
  int exports = 0;
  int is_on_device = 1;
  int device = 0;
  std::array<std::uint64_t, 2> unused{};
};

struct Access {
  int is_on_device = 1;
  int device = 0;
  int read_and_write = 3;
};

struct ReplayCalls : CudaCalls {
  Status (*reserve)(char**, std::size_t, std::size_t, std::uint64_t,
                    std::uint64_t) = library["cuMemAddressReserve"];
  Status (*unreserve)(char*, std::size_t) = library["cuMemAddressFree"];
  Status (*create)(std::uint64_t*, std::size_t, const AllocationKind*,
                   std::uint64_t) = library["cuMemCreate"];
  Status (*release)(std::uint64_t) = library["cuMemRelease"];
  Status (*map)(char*, std::size_t, std::size_t, std::uint64_t, std::uint64_t) = library["cuMemMap"];
  Status (*unmap)(char*, std::size_t) = library["cuMemUnmap"];
  Status (*open)(char*, std::size_t, const Access*, std::size_t) = library["cuMemSetAccess"];
  Status (*device_at)(int*, const char*) = library["cuDeviceGetByPCIBusId"];
  Status (*global)(char**, std::size_t*, Handle, const char*) = library["cuModuleGetGlobal_v2"];
  Status (*function_attribute)(int*, int, Handle) = library["cuFuncGetAttribute"];
  Status (*set_function_attribute)(Handle, int, int) = library["cuFuncSetAttribute"];
  Status (*launch_with)(const LaunchConfig*, Handle, void**, void**) = library["cuLaunchKernelEx"];
  Status (*make_stream)(Handle*, unsigned) = library["cuStreamCreate"];
  Status (*end_stream)(Handle) = library["cuStreamDestroy_v2"];
  Status (*query)(Handle) = library["cuStreamQuery"];
  Status (*allocate_on_host)(void**, std::size_t) = library["cuMemAllocHost_v2"];
  Status (*free_on_host)(void*) = library["cuMemFreeHost"];
};

const ReplayCalls& cu() {
  static const ReplayCalls loaded;
  return loaded;
}

void must(int status) {
  if (status == 0) return;
  const char* text = "unknown error";
  cu().error_text(status, &text);
  throw DeviceFault("CUDA reports: {}", text);
}

template <class Test>
bool wait_until(Seconds limit, Test is_done) {
  for (const auto start = std::chrono::steady_clock::now(); !is_done(); std::this_thread::yield()) {
    if (std::chrono::steady_clock::now() - start > limit) return false;
  }
  return true;
}

// A kernel that hangs ends with the process. Until then, to free anything would wait for it.
bool has_hung = false;

template <class Release>
ReplayGpu::Owned owned(void* handle, Release release) {
  return {handle, [release](void* own) {
            if (!has_hung) release(own);
          }};
}

void finish(Seconds limit) {
  int status = 0;
  has_hung = !wait_until(limit, [&] { return (status = cu().query(nullptr)) != not_ready; });
  if (has_hung) throw DeviceFault("it did not end within {:.0f} s", limit.count());
  must(status);
}

void start(Handle function, const Snapshot::Configuration& configuration, void** parameters,
           Handle stream = nullptr) {
  std::vector<LaunchAttribute> attributes;
  const auto [x, y, z] = configuration.cluster;
  if (configuration.is_cooperative != 0) attributes.push_back({LaunchAttribute::cooperative, {1}});
  if (x * y * z > 1) attributes.push_back({LaunchAttribute::cluster, {x, y, z}});
  if (x * y * z > 8) cu().set_function_attribute(function, allows_large_clusters, 1);
  must(cu().set_function_attribute(function, most_dynamic_shared_bytes,
                                   static_cast<int>(configuration.shape.shared_bytes)));
  const LaunchConfig config{configuration.shape, stream, attributes.data(),
                            static_cast<unsigned>(attributes.size())};
  must(cu().launch_with(&config, function, parameters, nullptr));
}

void start_aid(const ReplayGpu::Function& aid, unsigned blocks, unsigned threads, unsigned shared_bytes,
               void* argument, Handle stream = nullptr) {
  start(aid.handle, {{{blocks, 1, 1}, {threads, 1, 1}, shared_bytes}}, &argument, stream);
}

ReplayGpu::Function function_in(ReplayGpu::Owned module, const std::string& symbol) {
  ReplayGpu::Function function{std::move(module)};
  must(cu().function(&function.handle, function.module.get(), symbol.c_str()));
  return function;
}

struct HashState {
  std::array<hashing::Entry, hashing::many_regions> entries;
  std::array<hashing::Tally, hashing::many_regions> tallies;
  hashing::Word cursor;
};

}  // namespace

ReplayGpu::ReplayGpu(const std::string& bus, const Path& aids) {
  int device = 0;
  Handle handle = nullptr;
  must(cu().init(0));
  must(cu().device_at(&device, bus.c_str()));
  device_ = device;
  must(cu().retain(&handle, device));
  must(cu().set_current(handle));
  const auto attribute = [&](int name) {
    int value = 0;
    must(cu().attribute(&value, name, device));
    return static_cast<unsigned>(value);
  };
  multiprocessors_ = attribute(CudaCalls::multiprocessor_count);
  most_shared_bytes_ = attribute(most_shared_memory);
  hash_ = load(read_file(aids / fmt::format("sm_{}{}.cubin", attribute(CudaCalls::capability_major),
                                            attribute(CudaCalls::capability_minor))),
               "lastbit_hash_many");
  fill_ = function_in(hash_.module, "lastbit_fill_shared");
  occupy_ = function_in(hash_.module, "lastbit_occupy");
  state_ = allocate(sizeof(HashState));
  must(cu().allocate_on_host(&handle, sizeof(hashing::Occupation)));
  occupation_ = owned(handle, cu().free_on_host);
  must(cu().make_stream(&handle, non_blocking));
  side_stream_ = owned(handle, cu().end_stream);
}

ReplayGpu::Owned ReplayGpu::allocate(std::size_t bytes) {
  void* address = nullptr;
  must(cu().allocate(&address, bytes));
  Owned memory = owned(address, cu().free);
  must(cu().fill(address, 0, bytes));
  return memory;
}

ReplayGpu::Owned ReplayGpu::allocate_like(std::uint64_t address, std::size_t bytes) const {
  constexpr std::uint64_t period = std::uint64_t{1} << 32U;
  char* range = nullptr;
  std::size_t reserved = bytes;
  const bool has_range = cu().reserve(&range, reserved, page_bytes, address, 0) == 0;
  if (!has_range || std::bit_cast<std::uint64_t>(range) != address) {
    if (has_range) cu().unreserve(range, reserved);
    must(cu().reserve(&range, reserved += period, page_bytes, 0, 0));
  }
  char* start = range + ((address - std::bit_cast<std::uint64_t>(range)) % period);
  const AllocationKind kind{.device = device_};
  const Access access{.device = device_};
  std::uint64_t handle = 0;
  must(cu().create(&handle, bytes, &kind, 0));
  must(cu().map(start, bytes, 0, handle, 0));
  Owned memory = owned(start, [=](void* /*own*/) {
    cu().synchronize();
    cu().unmap(start, bytes);
    cu().release(handle);
    cu().unreserve(range, reserved);
  });
  must(cu().open(start, bytes, &access, 1));
  must(cu().fill(start, 0, bytes));
  return memory;
}

void ReplayGpu::upload(char* to, std::string_view bytes) {
  must(cu().copy_in(to, bytes.data(), bytes.size()));
}

std::string ReplayGpu::download(const char* from, std::size_t bytes) {
  std::string contents(bytes, '\0');
  must(cu().copy_out(contents.data(), from, bytes));
  return contents;
}

void ReplayGpu::copy(char* to, const char* from, std::size_t bytes) { must(cu().copy(to, from, bytes)); }

ReplayGpu::Function ReplayGpu::load(const std::string& cubin, const std::string& symbol) {
  Handle module = nullptr;
  must(cu().load(&module, cubin.data()));
  return function_in(owned(module, cu().unload), symbol);
}

char* ReplayGpu::variable(const Function& function, const std::string& name) {
  char* address = nullptr;
  std::size_t size = 0;
  return cu().global(&address, &size, function.module.get(), name.c_str()) == 0 ? address : nullptr;
}

void ReplayGpu::fill_shared_memory(std::uint8_t byte) const {
  hashing::SharedFill fill{byte * 0x01010101U, most_shared_bytes_ / 4};
  start_aid(fill_, multiprocessors_, 1024, most_shared_bytes_, &fill);
}

void ReplayGpu::run(const Function& function, Launch launch) const {
  if (launch.shared_fill) fill_shared_memory(*launch.shared_fill);
  if (launch.is_one_block_at_a_time) return run_alone(function, std::move(launch));
  start(function.handle, launch.configuration, launch.parameters.data());
  finish(launch.limit);
}

// Another kernel holds every SM but one, and each block asks for all the shared memory of that one.
void ReplayGpu::run_alone(const Function& function, Launch launch) const {
  Snapshot::Configuration& configuration = launch.configuration;
  if (configuration.is_cooperative != 0 ||
      configuration.cluster[0] * configuration.cluster[1] * configuration.cluster[2] > 1)
    throw Undecided("its blocks must run together");
  int own_bytes = 0;
  must(cu().function_attribute(&own_bytes, static_shared_bytes, function.handle));
  configuration.shape.shared_bytes = most_shared_bytes_ - own_bytes;
  finish(launch.limit);
  void* address = std::memset(occupation_.get(), 0, sizeof(hashing::Occupation));
  volatile hashing::Occupation& state = *static_cast<hashing::Occupation*>(address);
  start_aid(occupy_, multiprocessors_, 1, most_shared_bytes_, static_cast<void*>(&address),
            side_stream_.get());
  const bool is_held = wait_until(Seconds(1), [&] { return state.arrived == multiprocessors_; });
  if (is_held) {
    start(function.handle, configuration, launch.parameters.data());
    finish(launch.limit + Seconds(3));
  }
  state.is_released = 1;
  must(cu().synchronize());
  if (!is_held || state.has_timed_out != 0) throw Undecided("its blocks could not be run one at a time");
}

std::vector<std::uint64_t> ReplayGpu::hashes(std::span<const hashing::Region> regions) const {
  std::vector<std::uint64_t> found(regions.size());
  auto* state = static_cast<HashState*>(state_.get());
  for (std::size_t first = 0; first < regions.size(); first += hashing::many_regions) {
    const std::size_t count = std::min<std::size_t>(hashing::many_regions, regions.size() - first);
    hashing::Job<hashing::many_regions> job{{state->entries.data(), &state->cursor}, state->tallies.data()};
    for (std::size_t i = 0; i < count; ++i) {
      job.regions[i] = regions[first + i];
      job.regions[i].is_scanned = true;
      job.regions[i].tag = hashing::tag_of(0, i, hashing::Phase::before);
      job.regions[i].set_element(hashing::Element::other);
    }
    const unsigned blocks = share_blocks(job.regions, count, multiprocessors_);
    must(cu().fill(&state->cursor, 0, sizeof state->cursor));
    start_aid(hash_, blocks, hashing::threads_per_block, 0, &job);
    std::vector<hashing::Entry> entries(count);
    must(cu().copy_out(entries.data(), state, count * sizeof(hashing::Entry)));
    for (const hashing::Entry& entry : entries) found.at(first + entry.region()) = entry.hash;
  }
  return found;
}

}  // namespace lastbit::drift
