#include "drift/recorder/backlog.h"

#include <algorithm>
#include <utility>

namespace lastbit::drift::recorder {
namespace {

bool is_same_call(const Author& one, const Author& other) {
  return one.operation != 0 && one.operation == other.operation && one.kernel == other.kernel;
}

}  // namespace

void Backlog::make_way(const Author& author, Reach& reach, wire::Parameter list) {
  const std::scoped_lock lock(mutex_);
  if (regions_.empty()) return;
  const bool continues = is_same_call(author, author_);
  if (author.hasher != author_.hasher || author.lane.number != author_.lane.number ||
      regions_.size() + 2 > (continues ? hashing::most_regions : hashing::few_regions))
    return take_all();
  std::vector<wire::Slot*> listed;
  for (wire::Slot& slot : reach.slots) {
    if (slot.look == wire::Look::before_and_after) return take_all();
    if (slot.look == wire::Look::never) continue;
    const hashing::Region& own = reach.regions[slot.region];
    const auto other = std::ranges::find_if(regions_, [&](const hashing::Region& waiting) {
      return waiting.address < own.address + own.size && own.address < waiting.address + waiting.size;
    });
    if (other == regions_.end()) continue;
    if (!continues || slot.key - list.offset >= list.size ||
        std::cmp_less(other - regions_.begin(), first_of_author_) || other->address != own.address ||
        other->size != own.size)
      return take_all();
    listed.push_back(&slot);
  }
  for (wire::Slot* slot : listed) slot->look = wire::Look::never;
}

void Backlog::add(const Author& author, std::span<const hashing::Region> regions) {
  const std::scoped_lock lock(mutex_);
  if (author.hasher != author_.hasher || author.lane.number != author_.lane.number) take_all();
  if (!is_same_call(author, author_)) first_of_author_ = regions_.size();
  author_ = author;
  regions_.insert(regions_.end(), regions.begin(), regions.end());
}

void Backlog::flush() {
  const std::scoped_lock lock(mutex_);
  take_all();
}

void Backlog::take_all() {
  if (regions_.empty()) return;
  regions_.swap(taken_);
  regions_.clear();
  auto& regions = taken_;
  first_of_author_ = 0;
  const ContextScope scope(author_.context);
  static long n = 0;
  static long r = 0;
  r += regions.size();
  if (++n % 4000 == 0 && getenv("X_COUNT")) fprintf(stderr, "XCOUNT flushes %ld regions %ld\n", n, r);
  if (static bool skip = getenv("X_NOHASH"); skip) return;
  author_.hasher->hash(author_.lane, regions);
}

}  // namespace lastbit::drift::recorder
