#include "drift/recorder/allocations.h"

#include <algorithm>
#include <cstring>

namespace lastbit::drift::recorder {
namespace {

using wire::Memory;

// A large copy with no pointer in this much of its start is taken to be plain data.
constexpr std::size_t table_sample = std::size_t{1} << 16U;

hashing::Span joined(hashing::Span span, const Allocation& allocation) {
  if (span.size == 0) return {allocation.address, allocation.size};
  const std::uint64_t start = std::min<std::uint64_t>(span.start, allocation.address);
  return {start,
          std::max<std::uint64_t>(span.start + span.size, allocation.address + allocation.size) - start};
}

void cover(hashing::AddressSpace& space, const Allocation& allocation) {
  hashing::Span& whole = allocation.address >> 40U == 0 ? space.pools : space.rest;
  whole = joined(whole, allocation);
  if (!allocation.is_shared_with_host()) return;
  hashing::Span& nearest = *std::ranges::min_element(
      space.shared, {}, [&](hashing::Span span) { return joined(span, allocation).size - span.size; });
  nearest = joined(nearest, allocation);
}

}  // namespace

Allocation* Allocations::find_in(ByAddress& all, std::uint64_t address) {
  auto place = all.upper_bound(address);
  if (place == all.begin()) return nullptr;
  Allocation& found = (--place)->second;
  return address - found.address < found.size ? &found : nullptr;
}

void Allocations::erase_from(ByAddress& all, std::uint64_t address, std::uint64_t size) {
  auto place = all.lower_bound(address);
  if (place != all.begin() && address - std::prev(place)->first < std::prev(place)->second.size) --place;
  for (; place != all.end() && place->first < address + size; place = all.erase(place))
    recent_tensors_.forget(place->first);
}

Allocation* Allocations::find_tensor(std::uint64_t address) {
  if (Allocation** known = recent_tensors_.find(address)) return *known;
  Allocation* found = find_in(tensors_, address);
  return found != nullptr && found->address == address ? recent_tensors_.keep(address, found) : found;
}

// Between the tensors of a pool lies nothing that a kernel may use.
Allocation* Allocations::find(std::uint64_t address) {
  if (Allocation* tensor = find_tensor(address)) return tensor;
  Allocation* found = find_in(live_, address);
  return found == nullptr || found->stream ? nullptr : found;
}

std::uint32_t Allocations::announce(Allocation& allocation) {
  const wire::Allocation record{allocation.id = ++count_, allocation.memory, allocation.size};
  journal_.add(wire::Type::allocation, wire::bytes_of(record), allocation.name);
  return record.id;
}

std::uint32_t Allocations::add(Allocation allocation) {
  const std::scoped_lock lock(mutex_);
  const Allocation* known = find(allocation.address);
  if (known != nullptr && !allocation.name.empty() && known->memory == allocation.memory) return known->id;
  cover(space_, allocation);
  const std::uint32_t id = announce(allocation);
  const std::uint64_t address = allocation.address;
  for (ByAddress* all : {&live_, &tensors_}) erase_from(*all, address, allocation.size);
  live_[address] = std::move(allocation);
  return id;
}

std::vector<Guard> Allocations::remove(std::uint64_t address, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  std::vector<Guard> tripped;
  for (auto place = live_.lower_bound(address); place != live_.end() && place->first - address < size;
       place = live_.erase(place)) {
    const Allocation& gone = place->second;
    erase_from(tensors_, gone.address, gone.size);
    std::erase_if(guards_, [&](const auto& entry) {
      const auto& [start, end, context] = entry.first;
      const bool overlaps = start < gone.address + gone.size && gone.address < end;
      if (overlaps) tripped.push_back({context, entry.second});
      return overlaps;
    });
  }
  return tripped;
}

void Allocations::remove_context(CUcontext context) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [address, tensor] : tensors_) recent_tensors_.forget(address);
  for (ByAddress* all : {&live_, &tensors_})
    std::erase_if(*all, [&](const auto& entry) { return entry.second.context == context; });
  std::erase_if(peers_, [&](const auto& pair) { return pair.first == context || pair.second == context; });
}

void Allocations::allow_peer(CUcontext context, CUcontext peer, bool is_allowed) {
  const std::scoped_lock lock(mutex_);
  is_allowed ? void(peers_.emplace(context, peer)) : void(peers_.erase({context, peer}));
}

Allocation& Allocations::place_tensor(const Allocation& tensor) {
  erase_from(tensors_, tensor.address, tensor.size);
  return *recent_tensors_.keep(tensor.address, &(tensors_[tensor.address] = tensor));
}

void Allocations::announce(Allocation& tensor, const NewTensor& made) {
  tensor.operation = made.operation;
  tensor.is_result = made.is_result && tensor.is_fresh;
  // An operation takes it straight from the allocator.
  tensor.is_workspace = knows_types_ && made.operation != 0 && made.element == hashing::Element::unknown &&
                        !made.is_resized && made.size % mebibyte == 0;
  announce(tensor);
  if (made.sizes.size() < 2) return;
  std::array<std::int64_t, std::size_t{2} * NewTensor::most_axes> axes{};
  std::ranges::copy(made.strides, std::ranges::copy(made.sizes, axes.begin()).out);
  const std::uint32_t number = journal_.add_arguments(
      wire::bytes_of(axes).substr(0, made.sizes.size_bytes() + made.strides.size_bytes()));
  journal_.add(wire::Type::tensor, wire::bytes_of(wire::Tensor{
                                       tensor.id, number, static_cast<std::uint32_t>(made.sizes.size())}));
}

// Graphs share memory, so what lies at an address depends on which of them ran last.
void Allocations::note_launch_of_capture(std::uint32_t capture) {
  const std::scoped_lock lock(mutex_);
  launched_captures_.insert(capture);
  for (const Allocation& tensor : graph_tensors_[capture]) place_tensor(tensor);
}

std::optional<std::uint32_t> Allocations::add_tensor(const NewTensor& made, std::uint32_t capture,
                                                     bool is_watched) {
  const std::scoped_lock lock(mutex_);
  knows_types_ = knows_types_ || made.element != hashing::Element::unknown;
  has_graph_tensors_ = has_graph_tensors_ || capture != 0;
  Allocation tensor{.address = made.address,
                    .size = made.size,
                    .memory = Memory::tensor,
                    .capture = capture,
                    .element = made.element,
                    .is_fresh = true,
                    .stream = made.stream};
  Allocation** const recent = recent_tensors_.find(made.address);
  // Most take the place of another, which says all about the pool.
  const bool is_successor = recent != nullptr && !has_graph_tensors_ && (*recent)->is_fresh &&
                            (*recent)->stream == made.stream && (*recent)->size >= made.size;
  const Allocation* first = is_successor ? *recent : find_in(live_, made.address);
  if (first == nullptr) return std::nullopt;
  tensor.context = first->context;
  tensor.is_stream_ordered = first->is_stream_ordered || first->memory == Memory::mapped;
  for (auto place = is_successor ? live_.end() : live_.find(first->address);
       place != live_.end() && place->first < made.address + made.size; ++place) {
    Allocation& pool = place->second;
    if (!pool.stream) pool.stream = made.stream;
    pool.holds_graph_tensors = pool.holds_graph_tensors || capture != 0;
    // torch.compile allocates a graph's results again, to take over their contents.
    tensor.is_fresh =
        tensor.is_fresh && pool.stream == made.stream && (capture != 0 || !pool.holds_graph_tensors);
  }
  if (Allocation* old = tensor.is_fresh ? nullptr : find_tensor(made.address);
      old != nullptr && old->address == made.address &&
      (old->size == made.size || (old->capture != 0 && old->size < made.size))) {
    old->is_freed = false;
    return std::nullopt;
  }
  Allocation& placed = is_successor ? ** recent = std::move(tensor) : place_tensor(tensor);
  if (!is_watched) return placed.is_fresh = false, std::nullopt;
  announce(placed, made);
  if (capture != 0) graph_tensors_[capture].push_back(placed);
  return placed.is_fresh ? std::optional(placed.id) : std::nullopt;
}

void Allocations::adopt_tensor(const NewTensor& made) {
  add_tensor(made, 0, false);
  const std::scoped_lock lock(mutex_);
  Allocation* tensor = find_tensor(made.address);
  if (tensor == nullptr || made.element != hashing::Element::unknown) return;
  // No tensor holds it, so a library may, and any operation may write it.
  tensor->is_workspace = made.size % mebibyte == 0;
  tensor->operation = UINT32_MAX;
}

void Allocations::free_tensor(std::uint64_t address) {
  const std::scoped_lock lock(mutex_);
  if (Allocation* tensor = find_tensor(address)) tensor->is_freed = true;
}

void Allocations::name_weights(std::uint64_t address, std::string_view module) {
  const std::scoped_lock lock(mutex_);
  if (Allocation* tensor = find_tensor(address))
    journal_.add(wire::Type::weights, wire::bytes_of(tensor->id == 0 ? announce(*tensor) : tensor->id),
                 module);
}

void Allocations::forget_hashes(const Reach& reach) {
  const std::scoped_lock lock(mutex_);
  forgetful_reach_ = reach.number;
}

hashing::AddressSpace Allocations::address_space() {
  const std::scoped_lock lock(mutex_);
  return space_;
}

bool Allocations::is_known(std::uint64_t address) {
  const std::scoped_lock lock(mutex_);
  return find_in(live_, address) != nullptr;
}

bool Allocations::is_on_device(std::uint64_t address) {
  const std::scoped_lock lock(mutex_);
  const Allocation* found = find_in(live_, address);
  return found != nullptr && found->memory != Memory::pinned;
}

bool Allocations::is_readable_by_host(std::uint64_t address, bool even_if_managed) {
  const std::scoped_lock lock(mutex_);
  const Allocation* found = find_in(live_, address);
  return found != nullptr &&
         (found->memory == Memory::pinned || (even_if_managed && found->memory == Memory::managed));
}

// Pools and mappings have access rights of their own, which are not followed.
bool Allocations::is_accessible(const Allocation& allocation, CUcontext context) const {
  return allocation.context == context || allocation.is_shared_with_host() ||
         (peers_.contains({context, allocation.context}) && !allocation.is_stream_ordered &&
          allocation.memory != Memory::mapped);
}

CUcontext Allocations::context_for(std::uint64_t address, CUcontext current) {
  const std::scoped_lock lock(mutex_);
  if (Allocation** tensor = recent_tensors_.find(address); tensor != nullptr && current == nullptr)
    return (*tensor)->context;
  const Allocation* found = find_in(live_, address);
  if (found == nullptr) return nullptr;
  return current != nullptr && is_accessible(*found, current) ? current : found->context;
}

std::optional<Allocation> Allocations::at(std::uint64_t address) {
  const std::scoped_lock lock(mutex_);
  const Allocation* found = find(address);
  return found == nullptr ? std::nullopt : std::optional(*found);
}

bool Allocations::note_contents(std::uint64_t address, std::string_view bytes, bool is_read_back) {
  const std::scoped_lock lock(mutex_);
  Allocation* table = find(address);
  if (table == nullptr) return false;
  table->is_scanned = table->is_scanned || is_read_back;
  const std::uint64_t start = address - table->address;
  std::map<std::uint64_t, std::uint64_t> found;
  for (std::size_t at = (8 - (address % 8)) % 8; at + 8 <= bytes.size(); at += 8) {
    if (at >= table_sample && found.empty() && !is_read_back) break;
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    const Allocation* target = space_.rest.holds(word) || space_.pools.holds(word) ? find(word) : nullptr;
    // Pools have low addresses, which pairs of small integers resemble; only their starts count.
    if (target != nullptr && (word >> 40U != 0 || word == target->address)) found[start + at] = word;
  }
  const auto first = table->pointers.lower_bound(start);
  const auto last = table->pointers.lower_bound(start + bytes.size());
  if (std::equal(first, last, found.begin(), found.end())) return false;
  table->pointers.erase(first, last);
  table->pointers.merge(found);
  return true;
}

}  // namespace lastbit::drift::recorder
