#include "drift/recorder/hasher.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>

#include "drift/recorder/settings.h"

namespace lastbit::drift::recorder {
namespace {

using hashing::Entry;
using hashing::Word;

constexpr std::size_t lanes_at_once = 1024;
constexpr std::size_t lane_bytes = hashing::many_regions * sizeof(hashing::Accumulator);
constexpr std::size_t state_bytes = (1 + lanes_at_once) * lane_bytes;
constexpr std::size_t ring_bytes = hashing::ring_entries * sizeof(Entry);
constexpr Word bytes_per_block = Word{1} << 14U;
constexpr Word most_blocks = 1024;

unsigned blocks_for(const hashing::Region& region) {
  return std::clamp<Word>(region.size / bytes_per_block, 1, most_blocks);
}

std::string cubin_for(CUdevice device) {
  int major = 0;
  int minor = 0;
  driver().cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  driver().cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  return read_file(Path(environment_variable(settings::cubins)) /
                   ("sm_" + std::to_string((10 * major) + minor) + ".cubin"));
}

}  // namespace

Hasher::Hasher(Journal& journal, Allocations& allocations) : journal_(journal), allocations_(allocations) {
  const Driver& cuda = driver();
  const RelaxedCapture relaxed;
  CUdevice device = 0;
  cuda.cuCtxGetCurrent(&context);
  cuda.check(cuda.cuCtxGetDevice(&device), "finding the device");
  std::array<char, 256> name{};
  cuda.cuDeviceGetName(name.data(), name.size() - 1, device);
  journal_.add(wire::Type::device, name.data());
  int is_pageable = 0;
  cuda.cuDeviceGetAttribute(&is_pageable, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, device);
  reaches_malloced_memory = is_pageable != 0;

  cuda.check(cuda.cuModuleLoadData(&module_, cubin_for(device).data()), "loading the hash kernel");
  cuda.check(cuda.cuModuleGetFunction(&few_, module_, "lastbit_hash_few"), "loading the hash kernel");
  cuda.check(cuda.cuModuleGetFunction(&many_, module_, "lastbit_hash_many"), "loading the hash kernel");
  cuda.check(cuda.cuStreamCreate(&own_stream_, CU_STREAM_NON_BLOCKING), "making a stream");
  cuda.check(cuda.cuMemAlloc(&state_, state_bytes), "allocating on the device");
  fill_now(state_, state_bytes, 0);
  void* ring = mmap(nullptr, ring_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  cuda.check(cuda.cuMemHostRegister(ring, ring_bytes, CU_MEMHOSTREGISTER_DEVICEMAP), "pinning memory");
  cuda.check(cuda.cuMemHostGetDevicePointer(&ring_on_device_, ring, 0), "mapping pinned memory");
  ring_ = static_cast<Entry*>(ring);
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
  return {stream, lanes_.try_emplace({id, capture}, lanes_.size()).first->second,
          static_cast<std::uint32_t>(capture)};
}

void Hasher::fill_now(CUdeviceptr address, std::size_t size, unsigned char byte) const {
  const RelaxedCapture relaxed;
  driver().check(driver().cuMemsetD8Async(address, byte, size, own_stream_), "filling fresh memory");
  driver().check(driver().cuStreamSynchronize(own_stream_), "filling fresh memory");
}

hashing::Outbox Hasher::outbox() const {
  return {std::bit_cast<Entry*>(ring_on_device_), std::bit_cast<Word*>(state_)};
}

void Hasher::launch_spread(const char* name, const Lane& lane, unsigned blocks, unsigned threads,
                           hashing::SpreadJob job) const {
  const Driver& cuda = driver();
  CUfunction function = nullptr;
  cuda.check(cuda.cuModuleGetFunction(&function, module_, name), "comparing replays");
  job.outbox = outbox();
  void* argument = &job;
  cuda.check(cuda.cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, lane.stream, &argument, nullptr),
             "comparing replays");
}

void Hasher::widen_spread(const Lane& lane, hashing::SpreadJob job) const {
  launch_spread("lastbit_spread", lane, blocks_for(job.first), hashing::threads_per_block, job);
}

void Hasher::post_spread(const Lane& lane, hashing::SpreadJob job) const {
  launch_spread("lastbit_post_spread", lane, 1, 1, job);
}

template <unsigned Capacity>
void Hasher::launch(CUfunction function, const Lane& lane, std::span<const hashing::Region> regions,
                    Word tag) {
  hashing::Job<Capacity> job{
      outbox(),
      std::bit_cast<hashing::Accumulator*>(state_ + ((1 + (lane.number % lanes_at_once)) * lane_bytes)),
      tag,
      allocations_.address_space(),
      {}};
  unsigned blocks = 0;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    job.regions[i] = regions[i];
    job.regions[i].end_block = blocks += blocks_for(regions[i]);
  }
  void* argument = &job;
  driver().check(driver().cuLaunchKernel(function, blocks, 1, 1, hashing::threads_per_block, 1, 1, 0,
                                         lane.stream, &argument, nullptr),
                 "launching the hash kernel");
  if (lane.capture == 0) queued_ += regions.size();
}

void Hasher::hash(const Lane& lane, std::span<const hashing::Region> regions, std::uint32_t event,
                  hashing::Phase phase) {
  if (lane.capture != 0) {
    const std::scoped_lock lock(ring_mutex_);
    captured_events_.insert(event);
  }
  for (unsigned first = 0; first < regions.size(); first += hashing::many_regions) {
    const auto part =
        regions.subspan(first, std::min<std::size_t>(hashing::many_regions, regions.size() - first));
    const Word tag = hashing::tag_of(event, first, phase);
    part.size() <= hashing::few_regions ? launch<hashing::few_regions>(few_, lane, part, tag)
                                        : launch<hashing::many_regions>(many_, lane, part, tag);
  }
}

void Hasher::collect() {
  const std::scoped_lock lock(ring_mutex_);
  std::string hashes;
  std::string notes;
  std::uint64_t awaited = 0;
  for (;; ++position_) {
    Entry& place = ring_[position_ % hashing::ring_entries];
    const Entry entry{std::atomic_ref(place.tag).load(), std::atomic_ref(place.hash).load()};
    if (entry.tag == 0) break;
    if (entry.tag != hashing::sealed(entry.tag, entry.hash, position_)) {
      if (entry.tag == hashing::sealed(entry.tag, entry.hash, position_ + hashing::ring_entries))
        journal_.add_blind_spot(blind::overrun);
      break;
    }
    const bool is_note = entry.phase() == hashing::Phase::note;
    (is_note ? notes : hashes) += wire::bytes_of(entry);
    awaited += is_note || captured_events_.contains(entry.event()) ? 0 : 1;
    place = {};
  }
  if (!notes.empty()) journal_.add(wire::Type::notes, notes);
  if (!hashes.empty()) journal_.add(wire::Type::hashes, hashes);
  collected_ += awaited;
}

}  // namespace lastbit::drift::recorder
