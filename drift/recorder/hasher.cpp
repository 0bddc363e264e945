#include "drift/recorder/hasher.h"

#include <algorithm>
#include <array>
#include <bit>

#include "drift/recorder/settings.h"

namespace lastbit::drift::recorder {
namespace {

using hashing::Entry;
using hashing::Word;

constexpr std::size_t lanes_at_once = 512;
constexpr std::size_t lane_bytes = hashing::many_regions * sizeof(hashing::Tally);
constexpr std::size_t guards_offset = (1 + lanes_at_once) * lane_bytes;
constexpr std::size_t state_bytes = guards_offset + hashing::guard_count;
constexpr std::size_t ring_bytes = hashing::ring_entries * sizeof(Entry);

unsigned attribute_of(CUdevice device, CUdevice_attribute name) {
  int value = 0;
  driver().cuDeviceGetAttribute(&value, name, device);
  return value;
}

std::string cubin_for(CUdevice device) {
  const unsigned level = (10 * attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) +
                         attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  return read_file(Path(environment_variable(settings::cubins)) / ("sm_" + std::to_string(level) + ".cubin"));
}

}  // namespace

Hasher::Hasher(Journal& journal, Allocations& allocations, std::uint32_t own_number)
    : number(own_number), journal_(journal), allocations_(allocations), ring_(ring_bytes) {
  const Driver& cuda = driver();
  CUdevice device = 0;
  cuda.check(cuda.cuCtxGetDevice(&device), "finding the device");
  std::array<char, 256> text{};
  cuda.cuDeviceGetName(text.data(), text.size() - 1, device);
  journal_.add(wire::Type::device, text.data());
  cuda.cuDeviceGetPCIBusId(text.data(), text.size() - 1, device);
  bus = text.data();
  reaches_malloced_memory = attribute_of(device, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0;
  shares_managed_memory = attribute_of(device, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0;
  multiprocessors_ = attribute_of(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  starts_early_ = attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) >= 9;
  most_shared_bytes_ = attribute_of(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);

  CUmodule module = nullptr;
  cuda.check(cuda.cuModuleLoadData(&module, cubin_for(device).data()), "loading the hash kernel");
  for (const auto& [function, name] : {std::pair{&few_, "lastbit_hash_few"},
                                       {&many_, "lastbit_hash_many"},
                                       {&fill_shared_, "lastbit_fill_shared"}})
    cuda.check(cuda.cuModuleGetFunction(function, module, name), "loading the hash kernel");
  cuda.cuFuncSetAttribute(fill_shared_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                          static_cast<int>(most_shared_bytes_));
  cuda.check(cuda.cuStreamCreate(&own_stream_, CU_STREAM_NON_BLOCKING), "making a stream");
  cuda.check(cuda.cuMemAlloc(&state_, state_bytes), "allocating on the device");
  fill_now(state_, state_bytes, 0);
}

Lane Hasher::lane_of(CUstream stream) {
  const Driver& cuda = driver();
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t capture = 0;
  cuda.check(cuda.capture_of(stream, &status, &capture), "asking about a stream");
  const bool is_captured = status != CU_STREAM_CAPTURE_STATUS_NONE;
  // A capturing stream may not be asked for its id, and its handle serves for as long as the capture lasts.
  unsigned long long id = std::bit_cast<std::uint64_t>(stream);
  if (!is_captured) cuda.check(cuda.cuStreamGetId(stream, &id), "asking about a stream");
  capture = is_captured ? capture + 1 : 0;
  const std::scoped_lock lock(lanes_mutex_);
  const auto [lane, is_new] = lanes_.try_emplace({id, capture}, lane_count_);
  lane_count_ += is_new ? 1 : 0;
  return {stream, lane->second, static_cast<std::uint32_t>(capture)};
}

Lane Hasher::new_lane(std::uint32_t capture) {
  const std::scoped_lock lock(lanes_mutex_);
  return {nullptr, lane_count_++, capture};
}

void Hasher::fill_now(CUdeviceptr address, std::size_t size, unsigned char byte) const {
  const RelaxedCapture relaxed;
  driver().check(driver().cuMemsetD8Async(address, byte, size, own_stream_), "filling fresh memory");
  driver().check(driver().cuStreamSynchronize(own_stream_), "filling fresh memory");
}

void Hasher::trip(std::uint16_t guard) const { fill_now(state_ + guards_offset + guard, 1, 1); }

void Hasher::fill_shared_memory(const Lane& lane, unsigned char byte) const {
  hashing::SharedFill fill{byte * 0x01010101U, most_shared_bytes_ / 4};
  void* argument = &fill;
  driver().check(driver().cuLaunchKernel(fill_shared_, multiprocessors_, 1, 1, 1024, 1, 1, most_shared_bytes_,
                                         lane.stream, &argument, nullptr),
                 "filling shared memory");
}

template <unsigned Capacity>
HashLaunch Hasher::job_for(CUfunction function, const Lane& lane, std::span<const hashing::Region> regions) {
  hashing::Job<Capacity> job{
      {std::bit_cast<Entry*>(ring_.on_device), std::bit_cast<Word*>(state_)},
      std::bit_cast<hashing::Tally*>(state_ + ((1 + (lane.number % lanes_at_once)) * lane_bytes)),
      std::bit_cast<const unsigned char*>(state_ + guards_offset),
      allocations_.address_space(),
      {}};
  std::ranges::copy(regions, job.regions);
  const unsigned blocks = share_blocks(job.regions, regions.size(), multiprocessors_);
  return {function, blocks, std::string(wire::bytes_of(job))};
}

HashLaunch Hasher::prepare(const Lane& lane, std::span<const hashing::Region> regions) {
  if (lane.capture != 0) {
    const std::scoped_lock lock(ring_mutex_);
    captured_events_.insert(Entry{regions.front().tag, 0}.event());
  }
  return regions.size() <= hashing::few_regions ? job_for<hashing::few_regions>(few_, lane, regions)
                                                : job_for<hashing::many_regions>(many_, lane, regions);
}

void Hasher::hash(const Lane& lane, std::span<const hashing::Region> regions) {
  for (unsigned first = 0; first < regions.size(); first += hashing::many_regions) {
    const auto part =
        regions.subspan(first, std::min<std::size_t>(hashing::many_regions, regions.size() - first));
    HashLaunch launch = prepare(lane, part);
    void* argument = launch.job.data();
    CUlaunchAttribute early{CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
    early.value.programmaticStreamSerializationAllowed = 1;
    const CUlaunchConfig config{launch.blocks,
                                1,
                                1,
                                hashing::threads_per_block,
                                1,
                                1,
                                0,
                                lane.stream,
                                &early,
                                starts_early_ && lane.capture == 0 ? 1U : 0U};
    driver().check(driver().cuLaunchKernelEx(&config, launch.function, &argument, nullptr),
                   "launching the hash kernel");
    if (lane.capture == 0) queued_ += part.size();
  }
}

void Hasher::add_values(std::string& records, Word hash) {
  if (!tally_) return;
  const hashing::Tally own = *std::exchange(tally_, std::nullopt);
  const Word key = hashing::mixed(hash + hashing::mixed(own.words[hashing::tally::elements]));
  if (saved_values_.find(key) != nullptr) return;
  saved_values_.keep(key, true);
  wire::add_values(records, own, hash);
}

void Hasher::collect() {
  const std::scoped_lock lock(ring_mutex_);
  std::string hashes;
  std::string notes;
  std::string records;
  std::uint64_t awaited = 0;
  for (;; ++position_) {
    Entry& place = reinterpret_cast<Entry*>(ring_.on_host)[position_ % hashing::ring_entries];
    const Entry entry{std::atomic_ref(place.tag).load(), std::atomic_ref(place.hash).load()};
    if (entry.tag == 0) break;
    if (entry.tag != hashing::sealed(entry.tag, entry.hash, position_)) {
      if (entry.tag == hashing::sealed(entry.tag, entry.hash, position_ + hashing::ring_entries))
        journal_.add_blind_spot(blind::overrun);
      break;
    }
    place = {};
    if (entry.phase() == hashing::Phase::tally) {
      (tally_ ? *tally_ : tally_.emplace()).words[entry.region() % hashing::tally::size] = entry.hash;
    } else if (entry.phase() == hashing::Phase::note) {
      notes += wire::bytes_of(entry);
    } else {
      add_values(records, entry.hash);
      hashes += wire::bytes_of(entry);
      awaited += captured_events_.contains(entry.event()) ? 0 : 1;
    }
  }
  if (!notes.empty()) wire::add_record(records, wire::Type::notes, notes);
  if (!hashes.empty()) wire::add_record(records, wire::Type::hashes, hashes);
  if (!records.empty()) journal_.add_records(records);
  collected_ += awaited;
}

}  // namespace lastbit::drift::recorder
