#include "drift/recorder/snapshots.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "drift/recorder/settings.h"

namespace lastbit::drift::recorder {
namespace {

using hashing::CopyHead;

// Pinned memory cannot be swapped out.
std::uint64_t room_for_copies() {
  return std::min(std::uint64_t{16} << 30U,
                  static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / 4);
}

std::uint64_t room_for(const hashing::Region& region) {
  return sizeof(CopyHead) + (((region.address % 16) + region.size + 15) & ~15ULL);
}

// Most of a pool is zeros, which become holes in the file.
bool write_sparsely(const Path& path, std::string_view bytes) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  static const std::string zeros(std::size_t{1} << 18U, '\0');
  for (std::size_t at = 0; at < bytes.size(); at += zeros.size()) {
    const std::string_view block = bytes.substr(at, zeros.size());
    if (!zeros.starts_with(block) &&
        (lseek(file.get(), static_cast<off_t>(at), SEEK_SET) < 0 || !file.write_all(block)))
      return false;
  }
  return ftruncate(file.get(), static_cast<off_t>(bytes.size())) == 0;
}

}  // namespace

Snapshots::Snapshots(Allocations& allocations)
    : allocations_(allocations),
      root_(environment_variable(settings::snapshot_folder)),
      room_(room_for_copies()) {
  std::istringstream numbers(environment_variable(settings::snapshots));
  for (std::uint64_t symbol = 0, earlier = 0, round = 0; numbers >> symbol >> earlier >> round;)
    wanted_[{symbol, earlier}] = round;
}

void Snapshots::consider(const LoadedKernel& kernel, Snapshot snapshot, Reach& reach) {
  std::unique_lock lock(mutex_);
  const std::uint64_t earlier = launch_counts_[kernel.symbol_checksum]++;
  const auto wanted = wanted_.find({kernel.symbol_checksum, earlier});
  // A kernel that uses another GPU's memory may be a collective, which would wait for its partners for ever.
  if (wanted == wanted_.end() || kernel.cubin == nullptr || reach.has_peer_memory || reach.regions.empty())
    return;
  std::uint64_t bytes = 0;
  for (const hashing::Region& region : reach.regions) bytes += room_for(region);
  const Path folder = snapshot_folder(root_, kernel.symbol_checksum, earlier);
  // Of several processes that run the same code, the first to get here saves it.
  if (std::error_code error; bytes > room_ || !std::filesystem::create_directory(folder, error)) return;
  room_ -= bytes;
  lock.unlock();

  const RelaxedCapture relaxed;
  const PinnedMemory memory(bytes);
  snapshot.symbol = kernel.symbol;
  snapshot.parameters = kernel.parameters;
  snapshot.slots = reach.slots;
  Pending pending{folder, std::move(snapshot), kernel.cubin};
  std::uint64_t at = 0;
  for (hashing::Region& region : reach.regions) {
    region.copy = memory.on_device + at;
    pending.copies.push_back(memory.on_host + at);
    reinterpret_cast<CopyHead*>(memory.on_host + at)->countdown = wanted->second + 1;
    at += room_for(region);
    const Allocation allocation = allocations_.at(region.address).value_or(Allocation{});
    pending.snapshot.buffers.push_back({region.address, region.size});
    pending.snapshot.variables += allocation.name + "\n";
    for (const auto& [offset, pointer] : allocation.pointers) {
      if (allocation.address + offset - region.address < region.size)
        pending.snapshot.pointers.push_back(allocation.address + offset);
    }
  }
  lock.lock();
  pending_.push_back(std::move(pending));
}

// A snapshot that cannot be written stays incomplete, and lastbit says that the launch was not replayed.
void Snapshots::save() {
  const std::scoped_lock lock(mutex_);
  pending_.remove_if([](const Pending& pending) {
    for (char* copy : pending.copies) {
      if (std::atomic_ref(reinterpret_cast<CopyHead*>(copy)->countdown).load() != 0) return false;
    }
    bool is_whole = write_sparsely(pending.folder / "cubin", *pending.cubin);
    for (std::size_t i = 0; i < pending.copies.size() && is_whole; ++i) {
      const auto [address, size] = pending.snapshot.buffers[i];
      is_whole = write_sparsely(pending.folder / std::to_string(i),
                                {pending.copies[i] + sizeof(CopyHead) + (address % 16), size});
    }
    try {
      if (is_whole) write_snapshot(pending.folder, pending.snapshot);
    } catch (const std::runtime_error&) {
      return true;
    }
    return true;
  });
}

}  // namespace lastbit::drift::recorder
