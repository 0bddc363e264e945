#include "drift/recorder/recorder.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>
#include <sstream>
#include <thread>

#include "drift/recorder/allocations.h"
#include "drift/recorder/hasher.h"
#include "drift/recorder/looks.h"
#include "drift/recorder/settings.h"

namespace lastbit::drift::recorder {
namespace {

// The host looks for pointers in memory that it shares, up to this size, at every launch.
constexpr std::uint64_t largest_shared_table = std::uint64_t{1} << 16U;

struct OpenEvent {
  CUcontext context;
  Lane lane;
  Watch watch;
  std::optional<Site> caller;  // If the call was made in another context than the memory's.
};

struct ThreadState {
  std::uint32_t number = 0;
  std::uint32_t ending_capture = 0;
  std::vector<OpenEvent>* open = nullptr;  // Never freed: a program's destructors call CUDA after ours ran.
  // Of its last call:
  std::uint64_t interruptions = 0;
  Site site;
  Hasher* hasher = nullptr;
  Lane lane;
};

thread_local ThreadState this_thread;

ThreadState& thread_state(std::atomic<std::uint32_t>& threads) {
  if (this_thread.open == nullptr) {
    this_thread.number = ++threads;
    this_thread.open = new std::vector<OpenEvent>;
  }
  return this_thread;
}

// Makes the second stream wait for what the first holds now.
void order(const Site& first, const Site& second) {
  const Driver& cuda = driver();
  const ContextScope in_first(first.context);
  CUevent event = nullptr;
  cuda.check(cuda.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), "making an event");
  cuda.check(cuda.cuEventRecord(event, first.stream), "ordering two GPUs");
  const ContextScope in_second(second.context);
  cuda.check(cuda.cuStreamWaitEvent(second.stream, event, 0), "ordering two GPUs");
  cuda.cuEventDestroy(event);
}

void hash(Hasher& hasher, const OpenEvent& event, std::span<const hashing::Region> regions) {
  if (!event.caller) return hasher.hash(event.lane, regions);
  const Site owner{event.context, event.lane.stream};
  order(*event.caller, owner);
  {
    const ContextScope scope(event.context);
    hasher.hash(event.lane, regions);
  }
  order(owner, *event.caller);
}

// This waits for the stream. True if the region holds other pointers than were known.
bool read_back(Allocations& allocations, const Lane& lane, const hashing::Region& region) {
  std::string bytes(region.size, '\0');
  driver().check(driver().cuMemcpyDtoHAsync(bytes.data(), region.address, region.size, lane.stream),
                 "reading a table of pointers");
  driver().check(driver().cuStreamSynchronize(lane.stream), "reading a table of pointers");
  return allocations.note_contents(region.address, bytes, true);
}

}  // namespace

Recorder::Recorder()
    : journal(environment_variable(settings::file)),
      is_light_(!environment_variable(settings::is_light).empty()) {
  std::istringstream range(environment_variable(settings::range));
  if (std::string unit; range >> unit) {
    range_.is_of_steps = unit == "steps";
    range >> range_.first >> range_.last;
  }
  std::istringstream(environment_variable(settings::fill)) >> fill_ >> first_filled_ >> last_filled_;
  std::istringstream tables(environment_variable(settings::tables));
  for (std::uint64_t symbol = 0, key = 0; tables >> symbol >> key;) tables_.emplace(symbol, key);
}

Hasher& Recorder::hasher_of(CUcontext context) {
  if (this_thread.site.context == context && this_thread.interruptions == interruptions_)
    return *this_thread.hasher;
  if (const std::scoped_lock lock(mutex_); hashers_.contains(context)) return *hashers_[context];
  const std::scoped_lock making(making_hasher_);
  if (const std::scoped_lock lock(mutex_); hashers_.contains(context)) return *hashers_[context];
  const ContextScope scope(context);
  const RelaxedCapture relaxed;
  auto made = std::make_unique<Hasher>(journal, allocations, ++contexts_);
  const std::scoped_lock lock(mutex_);
  if (made->number == 1) first_context_ = context;
  return *(hashers_[context] = std::move(made));
}

std::pair<Hasher*, Lane> Recorder::hasher_and_lane(const Site& site) {
  ThreadState& own = this_thread;
  if (const std::uint64_t now = interruptions_;
      own.interruptions != now || own.site.context != site.context || own.site.stream != site.stream) {
    Hasher& hasher = hasher_of(site.context);
    const ContextScope scope(site.context);
    own.lane = hasher.lane_of(site.stream);
    own.hasher = &hasher;
    own.site = site;
    own.interruptions = now;
  }
  return {own.hasher, own.lane};
}

void Recorder::interrupt() {
  ++interruptions_;
  backlog_.flush();
}

// A graph may be run within the range, whenever it was captured. A step's loss is often read after its
// optimizer has ended.
bool Recorder::is_in_range(const Lane& lane, bool is_result) {
  if (lane.capture != 0) return true;
  const std::uint64_t now =
      range_.is_of_steps ? (is_result ? step_of_last_launch_.load() : names.steps()) : launches_.load();
  if (now < range_.first || now > range_.last) {
    if (has_entered_range_) backlog_.flush();
    return false;
  }
  if (!has_entered_range_ && !has_entered_range_.exchange(true) && launches_ > 0)
    journal.add(wire::Type::skipped, wire::bytes_of(static_cast<std::uint32_t>(launches_)));
  return true;
}

unsigned char Recorder::fill_for(std::uint32_t id) const {
  return first_filled_ <= id && id <= last_filled_ ? fill_ : 0;
}

void Recorder::allocated(Allocation allocation, std::optional<CUstream> stream, bool is_fresh) {
  Hasher& hasher = hasher_of(allocation.context);
  allocation.capture = stream ? hasher.lane_of(*stream).capture : 0;
  allocation.is_stream_ordered = stream.has_value();
  const unsigned char byte = fill_for(allocations.add(allocation));
  if (!is_fresh) return;
  if (allocation.memory == wire::Memory::pinned) {
    std::memset(std::bit_cast<void*>(allocation.address), byte, allocation.size);
  } else if (stream) {
    driver().check(driver().cuMemsetD8Async(allocation.address, byte, allocation.size, *stream),
                   "filling fresh memory");
  } else {
    hasher.fill_now(allocation.address, allocation.size, byte);
  }
}

void Recorder::allocated_tensor(const NewTensor& tensor) {
  CUcontext context = contexts_ == 1 ? first_context_.load() : nullptr;
  if (context == nullptr) context = allocations.context_for(tensor.address);
  if (context == nullptr) return;
  const Lane lane = hasher_and_lane({context, tensor.stream}).second;
  const std::optional<std::uint32_t> id = allocations.add_tensor(tensor, lane.capture, is_in_range(lane));
  if (!id || (tensor.is_overwritten && is_light_ && lane.capture == 0)) return;
  backlog_.flush();
  const ContextScope scope(context);
  driver().check(driver().cuMemsetD8Async(tensor.address, fill_for(*id), tensor.size, tensor.stream),
                 "filling fresh memory");
}

void Recorder::freeing(std::uint64_t address, std::uint64_t size) {
  for (const Guard guard : allocations.remove(address, size)) {
    if (const std::scoped_lock lock(mutex_); !hashers_.contains(guard.context)) continue;
    const ContextScope scope(guard.context);
    hasher_of(guard.context).trip(guard.number);
  }
}

Reach Recorder::new_reach(CUcontext context, const Lane& lane, const Caller& caller) {
  // Another thread could not queue the hashes that wait in this thread's own stream.
  const bool is_light = is_light_ && lane.capture == 0 && lane.stream != CU_STREAM_PER_THREAD;
  return {context, lane.capture, ++reaches_, is_light, caller.operation};
}

Watch Recorder::add_event(const Lane& lane, wire::Event event, Reach reach, const Caller& caller,
                          wire::Parameter list) {
  Hasher& hasher = hasher_of(reach.context);
  const Author author{&hasher, reach.context, lane, event.kernel, caller.operation.number, list};
  const bool is_copied =
      std::ranges::any_of(reach.regions, [](const hashing::Region& own) { return own.copy != 0; });
  if (is_light_) !reach.is_light || is_copied ? backlog_.flush() : backlog_.make_way(author, reach);
  Watch watch{event.id = ++events_};
  choose_regions(reach, watch);
  event.regions = watch.after.size();
  if (reach.is_light && watch.before.empty()) watch.deferrer = author;
  if (watch.deferrer && list.size == 0) set_workspaces_apart(reach, event.action, watch);
  event.thread = thread_state(threads_).number;
  event.context = hasher.number;
  event.stream = lane.number;
  event.capture = lane.capture;
  journal.add(wire::Type::event, wire::bytes_of(event),
              {reinterpret_cast<const char*>(reach.slots.data()), reach.slots.size() * sizeof(wire::Slot)});
  journal.add(wire::Type::context,
              wire::bytes_of(wire::Context{event.id, caller.site, names.steps(), caller.operation.number,
                                           watch.deferrer ? 1U : 0U}));
  for (wire::Stray& stray : reach.strays) {
    stray.event = event.id;
    journal.add(wire::Type::stray, wire::bytes_of(stray));
  }
  if (lane.capture != 0) {
    const std::scoped_lock lock(mutex_);
    graph_lanes_[event.id] = lane;
  }
  return watch;
}

Lane Recorder::lane_of_event(std::uint32_t id) {
  const std::scoped_lock lock(mutex_);
  return graph_lanes_.at(id);
}

// Fills `reach`, and widens it until the memory in it holds no pointer that is not followed. Returns the
// regions that had to be read back from the device.
std::vector<hashing::Region> Recorder::read_tables(const Lane& lane, const LoadedKernel& kernel,
                                                   std::vector<Pointer>& pointers, Reach& reach) {
  const Reach start = reach;
  const bool shares_managed_memory = hasher_of(reach.context).shares_managed_memory;
  std::vector<hashing::Region> tables;
  std::set<std::uint64_t> seen;
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    reach = start;
    allocations.reach(reach, pointers, true);
    for (const wire::Slot& slot : reach.slots) {
      hashing::Region& region = reach.regions[slot.region];
      const bool is_table = lane.capture == 0 && tables_.contains({kernel.symbol_checksum, slot.key});
      const bool is_at_hand = region.size <= largest_shared_table && !region.skips_zeros &&
                              allocations.is_readable_by_host(region.address, shares_managed_memory);
      if ((!is_table && !is_at_hand) || !seen.insert(region.address).second) continue;
      if (is_table) tables.push_back(region);
      has_grown |=
          is_table ? read_back(allocations, lane, region)
                   : allocations.note_contents(
                         region.address, {std::bit_cast<const char*>(region.address), region.size}, false);
      allocations.mask_pointers(region);
    }
  }
  return tables;
}

std::optional<Watch> Recorder::watch(CUcontext context, const Lane& lane, const Launch& launch) {
  const Hasher& hasher = hasher_of(context);
  const LoadedKernel* kernel = &kernels.find(launch.function, context);
  const Caller caller = names.caller(lane.capture != 0);
  std::string arguments = arguments_of(kernel->parameters, launch.parameters, launch.extra);
  const std::string given = snapshots_.is_any_wanted() ? arguments : "";
  Reach reach = new_reach(context, lane, caller);
  std::vector<Pointer> pointers = allocations.take_pointers(arguments);
  describe_pointers(*kernel, caller.operation, pointers);

  reach.is_pytorchs_kernel = kernel->is_pytorchs && caller.is_in_aten;
  // PyTorch's own operations take nothing but tensors.
  if (!caller.is_in_aten)
    reach.strays = strays_among(allocations, kernel->parameters, arguments, hasher.reaches_malloced_memory);
  append(pointers, kernel->variables);
  std::vector<hashing::Region> tables = read_tables(lane, *kernel, pointers, reach);
  if (snapshots_.is_any_wanted())
    snapshots_.consider(
        *kernel, {.configuration = launch.configuration, .bus = hasher.bus, .arguments = given}, reach);
  if (reach.is_light && may_write_unseen(*kernel, reach, caller)) {
    backlog_.flush();
    allocations.forget_hashes(reach);
  }
  const wire::Shape& shape = launch.configuration.shape;
  Watch watch = add_event(lane,
                          {.action = wire::Action::launch,
                           .kernel = kernel->id,
                           .arguments = journal.add_arguments(arguments),
                           .shape = shape},
                          std::move(reach), caller, kernel->lists);
  watch.tables = std::move(tables);
  watch.uses_shared_memory = kernel->has_static_shared_memory || shape.shared_bytes > 0;
  return watch;
}

std::optional<Watch> Recorder::watch(CUcontext context, const Lane& lane, const Copy& copy) {
  return watch_copy(context, lane, copy, allocations.is_on_device(copy.source),
                    allocations.is_on_device(copy.destination));
}

std::optional<Watch> Recorder::watch_copy(CUcontext context, const Lane& lane, const Copy& copy, bool reads,
                                          bool writes) {
  using wire::Action;
  if (copy.size == 0) return std::nullopt;
  const bool is_from_host = !reads && copy.source != 0 && driver().is_in_host_memory(copy.source);
  if (!reads && copy.source != 0 && !is_from_host && !allocations.is_known(copy.source))
    journal.add_blind_spot(writes ? blind::unknown_memory : blind::unknown_source);
  if (!reads && !writes) return std::nullopt;
  Action action = writes ? Action::copy : Action::to_host;
  if (!reads) action = copy.source == 0 ? Action::fill : Action::to_device;
  if (is_from_host && !copy.has_gaps)
    allocations.note_contents(copy.destination, {std::bit_cast<const char*>(copy.source), copy.size}, false);
  const bool has_payload = action == Action::to_device || action == Action::to_host;
  const std::uint64_t extent = has_payload || (action == Action::copy && !copy.has_gaps) ? copy.size : 0;
  std::vector<Pointer> pointers;
  if (writes) pointers.push_back({wire::destination_key, copy.destination, extent});
  if (reads) pointers.push_back({wire::source_key, copy.source, extent, {}, true});
  const Caller caller = names.caller(lane.capture != 0);
  Reach reach = new_reach(context, lane, caller);
  allocations.reach(reach, pointers, false);
  if (has_payload) allocations.reach_payload(reach, pointers.front().address, copy.size);
  if (action == Action::to_host && reach.slots.empty() && reach.strays.empty())
    journal.add_blind_spot(blind::unknown_source);
  return add_event(lane, {.action = action}, std::move(reach), caller);
}

void Recorder::begin(const Site& site, const Launch& launch) {
  const auto [hasher, lane] = hasher_and_lane(site);
  const bool is_watched = is_in_range(lane);
  launches_ += lane.capture == 0 ? 1 : 0;
  step_of_last_launch_.store(names.steps(), std::memory_order_relaxed);
  if (!is_watched) return;
  OpenEvent event{site.context, lane, watch(site.context, lane, launch).value_or(Watch{})};
  hasher->hash(lane, event.watch.before);
  if (event.watch.uses_shared_memory && fill_for(0) != 0) hasher->fill_shared_memory(lane, fill_for(0));
  this_thread.open->push_back(std::move(event));
}

void Recorder::begin(const Site& site, const Copy& copy) {
  const Lane own = hasher_and_lane(site).second;
  if (!is_in_range(own, range_.is_of_steps && !allocations.is_on_device(copy.destination))) return;
  const auto context_for = [&](std::uint64_t address) -> CUcontext {
    if (!allocations.is_on_device(address)) return nullptr;
    return own.capture != 0 ? site.context : allocations.context_for(address, site.context);
  };
  // Memory that the caller's GPU cannot read is hashed by its owner. A copy between two GPUs that are not
  // peers passes through the host, and is recorded so.
  CUcontext from = context_for(copy.source);
  CUcontext to = context_for(copy.destination);
  std::vector<CUcontext> contexts{from == nullptr ? to : from};
  if (to != nullptr) append_once(contexts, to);
  for (CUcontext context : contexts) {
    OpenEvent event{context == nullptr ? site.context : context, own};
    Hasher& hasher = hasher_of(event.context);
    if (event.context != site.context) {
      const ContextScope scope(context);
      event.lane = hasher.lane_of(CU_STREAM_LEGACY);
      event.caller = site;
    }
    std::optional<Watch> watch =
        watch_copy(event.context, event.lane, copy, from == event.context, to == event.context);
    if (!watch) continue;
    event.watch = std::move(*watch);
    hash(hasher, event, event.watch.before);
    this_thread.open->push_back(std::move(event));
  }
}

void Recorder::end() {
  if (this_thread.open == nullptr) return;
  for (std::vector<OpenEvent>& open = *this_thread.open; !open.empty();) {
    OpenEvent event = std::move(open.front());
    open.erase(open.begin());
    Watch& watch = event.watch;
    for (const hashing::Region& table : watch.tables) {
      if (!read_back(allocations, event.lane, table)) continue;
      for (hashing::Region& region : watch.after) allocations.mask_pointers(region);
    }
    if (watch.deferrer && !event.caller) {
      backlog_.add(*watch.deferrer, watch.after);
      backlog_.add_workspaces(*watch.deferrer, watch.workspaces);
    } else {
      append(watch.after, watch.workspaces);
      hash(hasher_of(event.context), event, watch.after);
    }
  }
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
  ++interruptions_;
  first_context_ = nullptr;
  // A primary context may come back under the same handle, without its memory.
  allocations.remove_context(context);
  const std::scoped_lock lock(mutex_);
  hashers_.erase(context);
}

void Recorder::save() {
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [context, hasher] : hashers_) hasher->collect();
  }
  journal.flush();
  snapshots_.save();
}

void Recorder::settle() {
  try {
    backlog_.flush();
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the driver has gone, and nothing
                                         // read that work.
  }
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
