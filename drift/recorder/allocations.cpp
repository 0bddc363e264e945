#include "drift/recorder/allocations.h"

#include <algorithm>
#include <cstring>

namespace lastbit::drift::recorder {
namespace {

using wire::Memory;

// The device reads the host's memory over the bus, twice for each launch.
constexpr std::uint64_t largest_pinned = std::uint64_t{64} << 20U;
constexpr std::size_t largest_table = std::size_t{1} << 16U;

hashing::Region region_of(const Allocation& allocation, std::uint64_t address, std::uint64_t size) {
  if (allocation.pointers.empty()) return {address, size, 0, 0, 0};
  const auto [least, most] =
      std::ranges::minmax_element(allocation.pointers, {}, [](const auto& entry) { return entry.second; });
  return {address, size, least->second, most->second - least->second + 1, 0};
}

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

std::uint32_t key_behind(std::uint32_t key, std::uint64_t offset) {
  return wire::indirect_key | static_cast<std::uint32_t>(hashing::mixed((offset << 32U) + key + 1));
}

}  // namespace

std::uint32_t Allocations::add(Allocation allocation, std::string_view name) {
  const std::scoped_lock lock(mutex_);
  const Allocation* known = find(allocation.address);
  if (known != nullptr && !name.empty() && known->memory == allocation.memory) return known->id;
  cover(space_, allocation);
  const wire::Allocation record{allocation.id = ++count_, allocation.memory, allocation.size};
  journal_.add(wire::Type::allocation, wire::bytes_of(record), name);
  // Whatever was known at these addresses has gone.
  if (known != nullptr) live_.erase(known->address);
  const std::uint64_t address = allocation.address;
  live_.erase(live_.lower_bound(address), live_.lower_bound(address + allocation.size));
  live_[address] = std::move(allocation);
  return record.id;
}

void Allocations::remove(std::uint64_t address, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  live_.erase(live_.lower_bound(address), live_.lower_bound(address + size));
}

void Allocations::remove_context(std::uint32_t context) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(live_, [&](const auto& entry) { return entry.second.context == context; });
}

void Allocations::note_launch_of_capture(std::uint32_t capture) {
  const std::scoped_lock lock(mutex_);
  launched_captures_.insert(capture);
}

Allocation* Allocations::find(std::uint64_t address) {
  auto place = live_.upper_bound(address);
  if (place == live_.begin()) return nullptr;
  Allocation& found = (--place)->second;
  return address - found.address < found.size ? &found : nullptr;
}

hashing::AddressSpace Allocations::address_space() {
  const std::scoped_lock lock(mutex_);
  return space_;
}

bool Allocations::is_known(std::uint64_t address) {
  const std::scoped_lock lock(mutex_);
  return find(address) != nullptr || find(address - 1) != nullptr;
}

bool Allocations::is_on_device(std::uint64_t address) {
  const std::scoped_lock lock(mutex_);
  const Allocation* found = find(address);
  return found != nullptr && found->memory != Memory::pinned;
}

bool Allocations::can_hash(const Reach& reach, const Allocation& allocation) {
  const BlindSpot* unseen = nullptr;
  if (allocation.context != reach.context && allocation.memory != Memory::managed)
    unseen = &blind::other_context;
  if (allocation.memory == Memory::pinned && allocation.size > largest_pinned) unseen = &blind::large_pinned;
  if (reach.regions.size() + 2 > hashing::most_regions) unseen = &blind::many_allocations;
  if (unseen != nullptr) journal_.add_blind_spot(*unseen);
  return unseen == nullptr;
}

void Allocations::add_one_slot(Reach& reach, std::uint32_t key, const Allocation& allocation,
                               std::uint64_t address) {
  if (allocation.capture != 0 && allocation.capture != reach.capture &&
      !launched_captures_.contains(allocation.capture))
    return;
  reach.has_shared_memory = reach.has_shared_memory || allocation.is_shared_with_host();
  if (!can_hash(reach, allocation)) return reach.strays.push_back({0, key, wire::Place::unhashed});
  const auto same = std::ranges::find(reach.slots, allocation.id, &wire::Slot::allocation);
  const bool is_new = same == reach.slots.end();
  const auto region = is_new ? static_cast<std::uint32_t>(reach.regions.size()) : same->region;
  reach.slots.push_back({key, allocation.id, region, 0, address - allocation.address, allocation.size});
  if (!is_new) return;
  reach.regions.push_back(region_of(allocation, allocation.address, allocation.size));
  if (key == wire::source_key || key == wire::destination_key) return;
  for (const auto& [offset, pointer] : allocation.pointers) add_slot(reach, key_behind(key, offset), pointer);
}

// A buffer may run on from one mapping into the next, as in PyTorch's expandable segments.
const Allocation* Allocations::continuation_of(const Allocation& allocation) {
  if (allocation.memory != Memory::mapped) return nullptr;
  const Allocation* next = find(allocation.address + allocation.size);
  return next != nullptr && next->memory == Memory::mapped ? next : nullptr;
}

bool Allocations::add_slot(Reach& reach, std::uint32_t key, std::uint64_t address) {
  const Allocation* found = find(address);
  if (found == nullptr) return false;
  add_one_slot(reach, key, *found, address);
  for (const Allocation* next = continuation_of(*found); next != nullptr; next = continuation_of(*next)) {
    key = key_behind(key, UINT32_MAX);
    if (std::ranges::find(reach.slots, next->id, &wire::Slot::allocation) != reach.slots.end()) break;
    add_one_slot(reach, key, *next, next->address);
  }
  return true;
}

bool Allocations::reach(Reach& reach, std::uint32_t key, std::uint64_t address) {
  const std::scoped_lock lock(mutex_);
  return add_slot(reach, key, address);
}

void Allocations::reach_payload(Reach& reach, std::uint64_t address, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  const Allocation* found = find(address);
  if (found == nullptr || reach.slots.empty()) return;
  const std::uint64_t offset = address - found->address;
  if (found->memory != Memory::mapped) size = std::min(size, found->size - offset);
  if (size != found->size || offset != 0 || reach.regions.size() > 1)
    reach.regions.push_back(region_of(*found, address, size));
  reach.slots.push_back(
      {wire::payload_key, found->id, static_cast<std::uint32_t>(reach.regions.size() - 1), 0, offset, size});
}

void Allocations::note_copy(std::uint64_t address, std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  Allocation* table = find(address);
  if (table == nullptr) return;
  const std::uint64_t start = address - table->address;
  table->pointers.erase(table->pointers.lower_bound(start),
                        table->pointers.lower_bound(start + bytes.size()));
  if (bytes.size() > largest_table || address % 8 != 0) return;
  std::map<std::uint64_t, std::uint64_t> found;
  for (std::size_t at = 0; at + 8 <= bytes.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    const Allocation* target = word >> 48U == 0 ? find(word) : nullptr;
    // Pools have low addresses, which pairs of small integers resemble; only their starts count.
    if (target != nullptr && (word >> 40U != 0 || word == target->address)) found[start + at] = word;
  }
  table->pointers.merge(found);
}

}  // namespace lastbit::drift::recorder
