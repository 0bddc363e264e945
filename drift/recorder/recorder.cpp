#include "drift/recorder/recorder.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>
#include <sstream>
#include <thread>

#include "drift/recorder/allocations.h"
#include "drift/recorder/hasher.h"
#include "drift/recorder/settings.h"

namespace lastbit::drift::recorder {
namespace {

using hashing::Phase;

struct OpenEvent {
  Hasher* hasher;
  Lane lane;
  std::uint32_t id;
  std::vector<hashing::Region> regions;
};

struct ThreadState {
  std::uint32_t number = 0;
  std::uint32_t ending_capture = 0;
  std::vector<OpenEvent>* open = nullptr;  // Never freed: a program's destructors call CUDA after ours ran.
};

thread_local ThreadState this_thread;

}  // namespace

Recorder::Recorder() : journal(environment_variable(settings::file)) {
  std::istringstream(environment_variable(settings::fill)) >> fill_ >> first_filled_ >> last_filled_;
  std::istringstream replays(environment_variable(settings::replay));
  for (std::uint64_t symbol = 0, earlier = 0; replays >> symbol >> earlier;)
    replays_.emplace(symbol, earlier);
}

Hasher& Recorder::hasher_of(std::uint32_t context) {
  if (const std::scoped_lock lock(mutex_); hashers_.contains(context)) return *hashers_[context];
  const std::scoped_lock making(making_hasher_);
  if (const std::scoped_lock lock(mutex_); hashers_.contains(context)) return *hashers_[context];
  auto made = std::make_unique<Hasher>(journal, allocations);
  const std::scoped_lock lock(mutex_);
  return *(hashers_[context] = std::move(made));
}

void Recorder::allocated(std::uint32_t context, Allocation allocation, std::optional<CUstream> stream,
                         bool is_fresh) {
  Hasher& hasher = hasher_of(context);
  allocation.context = context;
  allocation.capture = stream ? hasher.lane_of(*stream).capture : 0;
  const std::uint32_t id = allocations.add(allocation);
  if (!is_fresh) return;
  const auto byte = static_cast<unsigned char>(first_filled_ <= id && id <= last_filled_ ? fill_ : 0);
  if (allocation.memory == wire::Memory::pinned) {
    std::memset(std::bit_cast<void*>(allocation.address), byte, allocation.size);
  } else if (stream) {
    driver().check(driver().cuMemsetD8Async(allocation.address, byte, allocation.size, *stream),
                   "filling fresh memory");
  } else {
    hasher.fill_now(allocation.address, allocation.size, byte);
  }
}

wire::Event Recorder::open(const Site& site, const Lane& lane, wire::Event event, Reach reach) {
  // Even an event that reaches nothing posts a hash, to show when it ran.
  if (reach.regions.empty()) reach.regions.emplace_back();
  if (this_thread.open == nullptr) this_thread = {++threads_, 0, new std::vector<OpenEvent>};
  event.id = ++events_;
  event.thread = this_thread.number;
  event.context = site.context;
  event.stream = lane.number;
  event.capture = lane.capture;
  event.regions = reach.regions.size();
  journal.add(wire::Type::event, wire::bytes_of(event),
              {reinterpret_cast<const char*>(reach.slots.data()), reach.slots.size() * sizeof(wire::Slot)});
  for (wire::Stray& stray : reach.strays) {
    stray.event = event.id;
    journal.add(wire::Type::stray, wire::bytes_of(stray));
  }
  Hasher& hasher = hasher_of(site.context);
  hasher.hash(lane, reach.regions, event.id, Phase::before);
  this_thread.open->push_back({&hasher, lane, event.id, std::move(reach.regions)});
  return event;
}

bool Recorder::is_to_be_replayed(const LoadedKernel& kernel) {
  if (replays_.empty()) return false;
  const std::scoped_lock lock(mutex_);
  return replays_.contains({kernel.symbol_checksum, launch_counts_[kernel.symbol_checksum]++});
}

void Recorder::begin(const Site& site, const Launch& launch) {
  Hasher& hasher = hasher_of(site.context);
  const Lane lane = hasher.lane_of(site.stream);
  const std::shared_ptr<const LoadedKernel> kernel =
      kernels.find(launch.function, launch.symbol, site.context);
  std::string arguments = arguments_of(kernel->parameters, launch.parameters, launch.extra);
  Reach reach{site.context, lane.capture};
  follow_arguments(allocations, kernel->parameters, arguments, hasher.reaches_malloced_memory, reach);
  for (const Variable& variable : kernel->variables) allocations.reach(reach, variable.key, variable.address);
  const wire::Event event = open(site, lane,
                                 {.action = wire::Action::launch,
                                  .kernel = kernel->id,
                                  .arguments = journal.add_arguments(arguments),
                                  .shape = launch.shape},
                                 std::move(reach));
  const OpenEvent& opened = this_thread.open->back();
  if (is_to_be_replayed(*kernel)) replay(*opened.hasher, lane, event, opened.regions, launch.again);
}

void Recorder::begin(const Site& site, const Copy& copy) {
  using wire::Action;
  const bool reads = allocations.is_on_device(copy.source);
  const bool writes = allocations.is_on_device(copy.destination);
  if (copy.size == 0) return;
  if (!reads && copy.source != 0 && !driver().is_in_host_memory(copy.source))
    journal.add_blind_spot(writes ? blind::unknown_memory : blind::unknown_source);
  if (!reads && !writes) return;
  Action action = writes ? Action::copy : Action::to_host;
  if (!reads) action = copy.source == 0 ? Action::fill : Action::to_device;
  const Lane lane = hasher_of(site.context).lane_of(site.stream);
  if (action == Action::to_device && !copy.has_gaps && driver().is_in_host_memory(copy.source))
    allocations.note_copy(copy.destination, {std::bit_cast<const char*>(copy.source), copy.size});
  Reach reach{site.context, lane.capture};
  if (writes) allocations.reach(reach, wire::destination_key, copy.destination);
  if (reads) allocations.reach(reach, wire::source_key, copy.source);
  if (action == Action::to_device || action == Action::to_host)
    allocations.reach_payload(reach, reads ? copy.source : copy.destination, copy.size);
  open(site, lane, {.action = action}, std::move(reach));
}

void Recorder::add_node(std::uint32_t context, const Launch& launch) {
  const RelaxedCapture relaxed;
  const std::vector<wire::Parameter> parameters = parameters_of(launch.function);
  std::string arguments = arguments_of(parameters, launch.parameters, launch.extra);
  Reach reach{context};
  follow_arguments(allocations, parameters, arguments, false, reach);
  const bool reaches_host =
      reach.has_shared_memory || std::ranges::any_of(reach.strays, [&](const wire::Stray& stray) {
        return stray.place == wire::Place::host_forbidden && hasher_of(context).reaches_malloced_memory;
      });
  journal.add_blind_spot(reaches_host ? blind::graph_nodes : blind::graph_kernels);
}

void Recorder::end() {  // NOLINT(readability-convert-member-functions-to-static)
  if (this_thread.open == nullptr) return;
  for (const OpenEvent& event : std::exchange(*this_thread.open, {}))
    event.hasher->hash(event.lane, event.regions, event.id, Phase::after);
}

void Recorder::ending_capture(const Site& site) {
  this_thread.ending_capture = hasher_of(site.context).lane_of(site.stream).capture;
}

void Recorder::captured(const void* graph) {
  const std::scoped_lock lock(mutex_);
  captures_[graph] = this_thread.ending_capture;
}

void Recorder::derived(const void* copy, const void* original) {
  const std::scoped_lock lock(mutex_);
  const std::uint32_t capture = captures_[original];
  captures_[copy] = capture;
}

void Recorder::launched(const void* graph) {
  const std::scoped_lock lock(mutex_);
  allocations.note_launch_of_capture(captures_[graph]);
}

void Recorder::end_context(CUcontext context) {
  settle();
  // A primary context may come back under the same number, without its memory.
  const std::scoped_lock lock(mutex_);
  std::erase_if(hashers_, [&](const auto& entry) {
    if (entry.second->context == context) allocations.remove_context(entry.first);
    return entry.second->context == context;
  });
}

void Recorder::save() {
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [context, hasher] : hashers_) hasher->collect();
  }
  journal.flush();
}

void Recorder::settle() {
  const auto is_waiting = [&] {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(hashers_, [](const auto& entry) { return entry.second->is_waiting(); });
  };
  save();
  for (int waits = 0; waits < 1000 && is_waiting(); ++waits) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    save();
  }
}

}  // namespace lastbit::drift::recorder
