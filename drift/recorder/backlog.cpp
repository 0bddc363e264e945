#include "drift/recorder/backlog.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace lastbit::drift::recorder {
namespace {

struct Held {
  Author author;
  std::vector<hashing::Region> regions;
  bool are_workspaces = false;
};
thread_local Held* held = nullptr;

const hashing::Region* overlapping(const std::vector<hashing::Region>& waiting, const hashing::Region& own) {
  const auto found = std::ranges::find_if(waiting, [&](const hashing::Region& other) {
    return other.address < own.address + own.size && own.address < other.address + other.size;
  });
  return found == waiting.end() ? nullptr : &*found;
}

// False, with nothing changed, unless the launch goes on with the lists that are held.
bool leave_to_held(const Author& author, Reach& reach) {
  if (held->are_workspaces || author.operation != held->author.operation ||
      author.kernel != held->author.kernel || author.lane.number != held->author.lane.number)
    return false;
  std::vector<wire::Slot*> listed;
  for (wire::Slot& slot : reach.slots) {
    if (slot.look == wire::Look::before_and_after) return false;
    const hashing::Region& own = reach.regions[slot.region];
    const hashing::Region* other = slot.look == wire::Look::never ? nullptr : overlapping(held->regions, own);
    if (other == nullptr) continue;
    if (slot.key >= author.lists.size || other->address != own.address || other->size != own.size)
      return false;
    listed.push_back(&slot);
  }
  for (wire::Slot* slot : listed) slot->look = wire::Look::never;
  return true;
}

}  // namespace

void Backlog::make_way(const Author& author, Reach& reach) {
  if (held != nullptr && !leave_to_held(author, reach)) release();
  const std::scoped_lock lock(mutex_);
  const auto spoils = [&](const wire::Slot& slot) {
    return slot.look == wire::Look::before_and_after ||
           (slot.look == wire::Look::after && overlapping(regions_, reach.regions[slot.region]) != nullptr);
  };
  if (author.hasher != author_.hasher || author.lane.number != author_.lane.number ||
      regions_.size() + 2 > hashing::few_regions || std::ranges::any_of(reach.slots, spoils))
    take_all();
}

void Backlog::add(const Author& author, std::span<const hashing::Region> regions) {
  if (author.lists.size == 0 || author.operation == 0) return queue(author, regions);
  if (held == nullptr) held = new Held{author};
  held->regions.insert(held->regions.end(), regions.begin(), regions.end());
}

void Backlog::add_workspaces(const Author& author, std::span<const hashing::Region> regions) {
  if (regions.empty()) return;
  release();
  held = new Held{author, {regions.begin(), regions.end()}, true};
}

void Backlog::end_operation() {
  if (held != nullptr && held->are_workspaces) {
    for (hashing::Region& region : held->regions) region.size = 0;
  }
  release();
}

void Backlog::release() {
  if (held == nullptr) return;
  const std::unique_ptr<Held> own(std::exchange(held, nullptr));
  queue(own->author, own->regions);
}

void Backlog::queue(const Author& author, std::span<const hashing::Region> regions) {
  const std::scoped_lock lock(mutex_);
  if (author.hasher != author_.hasher || author.lane.number != author_.lane.number) take_all();
  author_ = author;
  regions_.insert(regions_.end(), regions.begin(), regions.end());
}

void Backlog::flush() {
  release();
  const std::scoped_lock lock(mutex_);
  take_all();
}

void Backlog::take_all() {
  if (regions_.empty()) return;
  regions_.swap(taken_);
  regions_.clear();
  const ContextScope scope(author_.context);
  author_.hasher->hash(author_.lane, taken_);
}

}  // namespace lastbit::drift::recorder
