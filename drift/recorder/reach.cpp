// Decides which memory is hashed around an event.
#include <algorithm>

#include <cstring>
#include "drift/recorder/allocations.h"

namespace lastbit::drift::recorder {
namespace {

// The device reads the host's memory over the bus, twice for each launch.
constexpr std::uint64_t largest_pinned = std::uint64_t{2} << 30U;
// A pool that is larger, such as the three quarters of the GPU that JAX takes, is hashed only near each
// pointer.
constexpr std::uint64_t largest_covered = std::uint64_t{4} << 30U;
constexpr std::uint64_t largest_window = std::uint64_t{256} << 20U;

std::uint32_t key_behind(std::uint32_t key, std::uint64_t offset) {
  return wire::indirect_key | static_cast<std::uint32_t>(hashing::mixed((offset << 32U) + key + 1));
}

void mask(hashing::Region& region, const Allocation& allocation) {
  region.is_scanned = allocation.is_scanned;
  region.least_pointer = region.pointer_span = 0;
  if (allocation.pointers.empty()) return;
  const auto [least, most] =
      std::ranges::minmax_element(allocation.pointers, {}, [](const auto& entry) { return entry.second; });
  region.least_pointer = least->second;
  region.pointer_span = most->second - least->second + 1;
}

}  // namespace

void Allocations::mask_pointers(hashing::Region& region) {
  const std::scoped_lock lock(mutex_);
  if (const Allocation* found = find(region.address)) mask(region, *found);
}

// A leftover pointer among a graph's arguments may lead to memory that is freed before the graph last runs.
hashing::Region Allocations::region_of(const Reach& reach, const Allocation& allocation,
                                       std::uint64_t address, std::uint64_t size, hashing::Element element) {
  hashing::Region region{address, size};
  mask(region, allocation);
  region.set_element(element);
  if (reach.capture != 0 && allocation.capture == 0 && guards_given_ + 1U < hashing::guard_count) {
    const auto [guard, is_new] = guards_.try_emplace({address, address + size, reach.context});
    if (is_new) guard->second = ++guards_given_;
    region.guard = guard->second;
  }
  return region;
}

std::optional<Allocations::Target> Allocations::target_of(Reach& reach, const Pointer& pointer) {
  Allocation* found = find(pointer.address);
  if (found == nullptr) return std::nullopt;
  if (found->memory == wire::Memory::tensor ? found->is_freed && found->capture == 0
                                            : found->capture != 0 && found->capture != reach.capture &&
                                                  !launched_captures_.contains(found->capture))
    return std::nullopt;
  const BlindSpot* unseen = is_accessible(*found, reach.context) ? nullptr : &blind::other_context;
  if (found->memory == wire::Memory::pinned && found->size > largest_pinned) unseen = &blind::large_pinned;
  if (unseen != nullptr) {
    journal_.add_blind_spot(*unseen);
    reach.strays.push_back({0, pointer.key, wire::Place::unhashed});
    return std::nullopt;
  }
  if (reach.is_pytorchs_kernel && found->is_workspace && found->operation != reach.operation.number)
    return std::nullopt;
  if (found->id == 0) announce(*found);
  reach.has_peer_memory =
      reach.has_peer_memory || (found->context != reach.context && !found->is_shared_with_host());
  // A buffer may run on from one mapping into the next.
  const auto mapping_at = [&](std::uint64_t address) {
    Allocation* next = found->memory == wire::Memory::mapped ? find(address) : nullptr;
    return next != nullptr && next->memory == wire::Memory::mapped && next->context == found->context
               ? next
               : nullptr;
  };
  while (Allocation* earlier = mapping_at(found->address - 1)) found = earlier;
  std::uint64_t size = found->size;
  while (const Allocation* next = mapping_at(found->address + size)) size += next->size;
  return Target{pointer, found, size};
}

// One for each allocation that the table leads to, unless that is too large to be hashed whole.
void Allocations::add_stored_pointers(const Target& table, std::vector<Pointer>& pointers) {
  std::set<std::uint64_t> seen;
  for (const auto& [offset, pointer] : table.allocation->pointers) {
    const Allocation* target = find(pointer);
    if (target == nullptr) continue;
    const std::uint64_t address = target->size > largest_covered ? pointer : target->address;
    if (seen.insert(address).second) pointers.push_back({key_behind(table.pointer.key, offset), address});
  }
}

void Allocations::add_slot(Reach& reach, const Target& target, std::span<const Target> all) {
  const auto& [pointer, allocation, whole_size] = target;
  const std::uint64_t offset = pointer.address - allocation->address;
  const bool is_typed_by_pointer =
      allocation->memory != wire::Memory::tensor && pointer.element != hashing::Element::unknown;
  if (is_typed_by_pointer) allocation->element = pointer.element;
  wire::Slot slot{.key = pointer.key,
                  .allocation = allocation->id,
                  .element = allocation->element,
                  .offset = offset,
                  .size = whole_size};
  if (allocation->is_divided) {
    slot.element = pointer.element;
    slot.extent = pointer.size == 0 ? wire::Extent::window : wire::Extent::exact;
    const std::uint64_t most = whole_size > largest_covered ? largest_window : whole_size;
    slot.size = std::min(whole_size - offset, pointer.size == 0 ? most : pointer.size);
    for (const Target& other : all) {
      if (pointer.size == 0 && other.pointer.address > pointer.address)
        slot.size = std::min(slot.size, other.pointer.address - pointer.address);
    }
  }
  const std::uint64_t start = allocation->is_divided ? pointer.address : allocation->address;
  const auto same = std::ranges::find_if(reach.regions, [&](const hashing::Region& own) {
    return own.address == start && own.size == slot.size;
  });
  slot.region = same - reach.regions.begin();
  if (same == reach.regions.end()) {
    if (reach.regions.size() + 2 > hashing::most_regions) {
      journal_.add_blind_spot(blind::many_allocations);
      return reach.strays.push_back({0, pointer.key, wire::Place::unhashed});
    }
    reach.regions.push_back(region_of(reach, *allocation, start, slot.size, slot.element));
    reach.regions.back().skips_zeros = allocation->memory == wire::Memory::tensor;
  }
  slot.element = reach.regions[slot.region].element();
  if (allocation->first_use == 0) allocation->first_use = reach.number;
  slot.is_made = allocation->is_result && allocation->first_use == reach.number &&
                         allocation->operation == reach.operation.number && !pointer.is_read_only
                     ? 1
                     : 0;
  slot.is_workspace = allocation->is_workspace ? 1 : 0;
  slot.look = look_at(reach, *allocation, slot, pointer.is_read_only);
  reach.slots.push_back(slot);
}

std::vector<Pointer> Allocations::take_pointers(std::string& arguments) {
  constexpr std::size_t usual_count = 12;
  std::vector<Pointer> pointers;
  pointers.reserve(usual_count);
  const std::scoped_lock lock(mutex_);
  for (std::uint32_t at = 0; at + 8 <= arguments.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &arguments[at], sizeof word);
    if (word >> 32U == 0 || (!space_.rest.holds(word) && !space_.pools.holds(word)) ||
        (recent_tensors_.find(word) == nullptr && find_in(live_, word) == nullptr))
      continue;
    pointers.push_back({at, word});
    std::memset(&arguments[at], 0, sizeof word);
  }
  return pointers;
}

void Allocations::reach(Reach& reach, std::vector<Pointer>& pointers, bool is_launch) {
  const std::size_t given = pointers.size();
  const std::scoped_lock lock(mutex_);
  std::vector<Target>& targets = targets_;
  std::vector<Target>& lowest = lowest_;  // In each allocation.
  targets.clear();
  lowest.clear();
  reach.slots.reserve(pointers.size() + 1);
  reach.regions.reserve(pointers.size() + 1);
  for (std::size_t i = 0; i < pointers.size(); ++i) {
    const std::optional<Target> target = target_of(reach, pointers[i]);
    if (!target) continue;
    targets.push_back(*target);
    Allocation& allocation = *target->allocation;
    const bool can_divide =
        allocation.memory == wire::Memory::device || allocation.memory == wire::Memory::mapped;
    if (can_divide && (target->size > largest_covered || target->size > allocation.size ||
                       (is_launch && target->pointer.address != allocation.address)))
      allocation.is_divided = true;
    if (const auto known = std::ranges::find(lowest, &allocation, &Target::allocation);
        known != lowest.end()) {
      if (target->pointer.address < known->pointer.address) *known = *target;
      continue;
    }
    lowest.push_back(*target);
    if (is_launch) add_stored_pointers(*target, pointers);
  }
  // A kernel may index backwards from its pointer.
  for (Target first : lowest) {
    const Allocation& allocation = *first.allocation;
    if (!is_launch || !allocation.is_divided || first.size > largest_covered ||
        first.pointer.address == allocation.address)
      continue;
    first.pointer = {key_behind(first.pointer.key, UINT32_MAX), allocation.address};
    targets.push_back(first);
  }
  for (const Target& target : targets) add_slot(reach, target, targets);
  pointers.resize(given);
}

void Allocations::reach_payload(Reach& reach, std::uint64_t address, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  const Allocation* found = find(address);
  if (found == nullptr || reach.slots.empty()) return;
  wire::Slot slot = reach.slots.front();
  slot.key = wire::payload_key;
  slot.look = wire::Look::before_and_after;
  slot.is_made = 0;
  slot.size = std::min(size, slot.extent == wire::Extent::whole ? slot.size - slot.offset : slot.size);
  const hashing::Region& first = reach.regions.front();
  if (first.address != address || first.size != slot.size || first.skips_zeros) {
    slot.region = reach.regions.size();
    reach.regions.push_back(region_of(reach, *found, address, slot.size, slot.element));
  }
  reach.slots.push_back(slot);
}

}  // namespace lastbit::drift::recorder
