#include "drift/recorder/looks.h"

#include <algorithm>

namespace lastbit::drift::recorder {

void describe_pointers(const LoadedKernel& kernel, Operation operation, std::vector<Pointer>& pointers) {
  const wire::Parameter lists = operation.writes_first_list ? kernel.lists : wire::Parameter{};
  for (std::size_t i = 0, parameter = 0; i < pointers.size() && !kernel.parameters.empty(); ++i) {
    Pointer& pointer = pointers[i];
    while (parameter + 1 < kernel.parameters.size() && kernel.parameters[parameter].offset < pointer.key)
      ++parameter;
    if (kernel.parameters[parameter].offset == pointer.key) pointer.element = kernel.elements[parameter];
    // The first list opens the structure, and a gap ends it.
    pointer.is_read_only = lists.size != 0 && pointers.front().key == 0 && pointer.key != 8 * i;
  }
}

// Collectives, and batched or grouped routines, find their tensors through tables that are made on the
// device.
bool may_write_unseen(const LoadedKernel& kernel, const Reach& reach, const Caller& caller) {
  if (!caller.is_in_aten)
    return !reach.strays.empty() || contains(kernel.symbol, "nccl") ||
           std::ranges::none_of(reach.regions, &hashing::Region::skips_zeros);
  // CUB's kernels sort and scan indices, and take them as they are.
  return !kernel.is_pytorchs && !contains(kernel.symbol, "3cub") &&
         std::ranges::none_of(reach.slots, hashing::is_float, &wire::Slot::element) &&
         (std::ranges::count(reach.slots, hashing::Element::index, &wire::Slot::element) != 0 ||
          contains(kernel.symbol, "Group"));
}

wire::Look Allocations::look_at(const Reach& reach, Allocation& allocation, const wire::Slot& slot,
                                bool is_read_only) const {
  using enum wire::Look;
  if (!reach.is_light || slot.extent != wire::Extent::whole || allocation.capture != 0)
    return before_and_after;
  const bool is_new = allocation.first_use == reach.number;
  if (allocation.hashed_since <= forgetful_reach_) allocation.hashed_since = reach.number;
  const bool is_known = allocation.hashed_since != reach.number;
  const bool is_pure = reach.operation.is_pure;
  if (allocation.memory != wire::Memory::tensor) {
    if (!is_pure || !is_known || allocation.is_shared_with_host()) return before_and_after;
    return allocation.memory == wire::Memory::variable ? never : after;
  }
  const bool is_its_own = is_pure && allocation.operation == reach.operation.number;
  if (!is_known)
    return is_its_own || (is_new && allocation.is_fresh && !is_pure && !is_read_only) ? after
                                                                                      : before_and_after;
  // Memory of no type that an operation has taken may be a library's workspace.
  const bool is_writable =
      !is_pure || is_its_own ||
      (allocation.element == hashing::Element::unknown && (allocation.operation != 0 || !knows_types_));
  return is_writable && !is_read_only ? after : never;
}

// A region is hashed as often as any of its slots asks, and before the event if it is to be copied.
void choose_regions(Reach& reach, Watch& watch) {
  std::array<wire::Look, hashing::most_regions> room;  // NOLINT(*-member-init): only a part is used.
  const std::span looks = std::span(room).first(reach.regions.size());
  std::ranges::fill(looks, wire::Look::never);
  watch.after.reserve(std::min<std::size_t>(looks.size(), 4));
  for (const wire::Slot& slot : reach.slots)
    looks[slot.region] = reach.regions[slot.region].copy != 0 ? wire::Look::before_and_after
                                                              : std::min(looks[slot.region], slot.look);
  for (wire::Slot& slot : reach.slots) slot.look = looks[slot.region];
  const auto add = [&](hashing::Region region, unsigned number, wire::Look look) {
    const hashing::Word element = region.tag;
    region.tag = element | hashing::tag_of(watch.id, number, hashing::Phase::before);
    if (look == wire::Look::before_and_after) watch.before.push_back(region);
    region.tag = element | hashing::tag_of(watch.id, number, hashing::Phase::after);
    region.copy = 0;
    if (look != wire::Look::never) watch.after.push_back(region);
  };
  for (unsigned i = 0; i < looks.size(); ++i) add(reach.regions[i], i, looks[i]);
  // Even an event that reaches nothing posts a hash, to show when it ran.
  if (watch.after.empty())
    add({}, looks.size(), reach.is_light ? wire::Look::after : wire::Look::before_and_after);
}

void set_workspaces_apart(const Reach& reach, wire::Action action, Watch& watch) {
  if (reach.operation.number == 0) return;
  // An operation with no other output may have taken its result straight from the allocator.
  const bool has_output = std::ranges::any_of(reach.slots, [](const wire::Slot& slot) {
    return slot.look == wire::Look::after && hashing::is_float(slot.element);
  });
  for (const wire::Slot& slot : reach.slots) {
    if (slot.is_workspace == 0) continue;
    const auto found =
        std::ranges::find(watch.after, reach.regions[slot.region].address, &hashing::Region::address);
    if (found == watch.after.end()) continue;
    if (action == wire::Action::fill) {
      found->size = 0;
    } else if (action == wire::Action::launch && has_output) {
      watch.workspaces.push_back(*found);
      watch.after.erase(found);
    }
  }
}

}  // namespace lastbit::drift::recorder
