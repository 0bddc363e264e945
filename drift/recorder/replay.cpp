#include "drift/recorder/replay.h"

#include <vector>

namespace lastbit::drift::recorder {

void replay(Hasher& hasher, const Lane& lane, const wire::Event& event,
            std::span<const hashing::Region> regions, const std::function<CUresult()>& launch) {
  const Driver& cuda = driver();
  const RelaxedCapture relaxed;
  std::vector<std::uint64_t> offsets{0};
  for (const hashing::Region& region : regions)
    offsets.push_back(offsets.back() + ((region.size + 256) & ~255ULL));
  // A graph may be launched at any later time, so its snapshot is kept.
  CUdeviceptr snapshot = 0;
  cuda.check(lane.capture != 0 ? cuda.cuMemAlloc(&snapshot, offsets.back())
                               : cuda.cuMemAllocAsync(&snapshot, offsets.back(), lane.stream),
             "allocating a snapshot");
  const auto copy = [&](bool restores) {
    for (std::size_t i = 0; i < regions.size(); ++i) {
      const CUdeviceptr own = regions[i].address;
      const CUdeviceptr saved = snapshot + offsets[i];
      if (regions[i].size == 0) continue;
      cuda.check(
          cuda.cuMemcpyAsync(restores ? own : saved, restores ? saved : own, regions[i].size, lane.stream),
          "copying a snapshot");
    }
  };
  // A few warps seldom change their order.
  std::uint64_t threads = 1;
  for (unsigned axis = 0; axis < 3; ++axis)
    threads *= std::uint64_t{event.shape.grid[axis]} * event.shape.block[axis];
  copy(false);
  for (unsigned round = threads < 256 ? 256 : 32; round > 0; --round) {
    cuda.check(launch(), "replaying a launch");
    hasher.hash(lane, regions, event.id, hashing::Phase::replay);
    copy(true);
  }
  if (lane.capture == 0) cuda.cuMemFreeAsync(snapshot, lane.stream);
}

}  // namespace lastbit::drift::recorder
