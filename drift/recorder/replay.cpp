#include "drift/recorder/hasher.h"

#include <bit>
#include <vector>

namespace lastbit::drift::recorder {
namespace {

// A few warps seldom change their order.
unsigned rounds_for(const wire::Shape& shape) {
  std::uint64_t threads = 1;
  for (unsigned axis = 0; axis < 3; ++axis) threads *= std::uint64_t{shape.grid[axis]} * shape.block[axis];
  return threads < 256 ? 256 : 32;
}

}  // namespace

void replay(Hasher& hasher, const Lane& lane, const wire::Event& event,
            std::span<const hashing::Region> regions, const std::function<CUresult()>& launch) {
  const Driver& cuda = driver();
  const RelaxedCapture relaxed;
  std::vector<std::uint64_t> offsets{0};
  for (const hashing::Region& region : regions)
    offsets.push_back(offsets.back() + ((region.size + 256) & ~255ULL));
  // It holds the regions as they are now, then as the first replay leaves them, then their spreads. A graph
  // may be launched at any later time, so its memory is kept.
  const std::size_t spread_bytes = regions.size() * sizeof(hashing::Spread);
  const std::size_t bytes = (2 * offsets.back()) + spread_bytes;
  CUdeviceptr snapshot = 0;
  cuda.check(lane.capture != 0 ? cuda.cuMemAlloc(&snapshot, bytes)
                               : cuda.cuMemAllocAsync(&snapshot, bytes, lane.stream),
             "allocating a snapshot");
  const CUdeviceptr first = snapshot + offsets.back();
  const CUdeviceptr spreads = first + offsets.back();
  cuda.check(cuda.cuMemsetD8Async(spreads, 0, spread_bytes, lane.stream), "comparing replays");

  const auto copy = [&](CUdeviceptr to, CUdeviceptr from, std::size_t size) {
    if (size != 0) cuda.check(cuda.cuMemcpyAsync(to, from, size, lane.stream), "copying a snapshot");
  };
  const auto job_for = [&](std::size_t i) {
    return hashing::SpreadJob{{first + offsets[i], regions[i].size},
                              regions[i],
                              std::bit_cast<hashing::Spread*>(spreads) + i,
                              hashing::tag_of(event.id, i, hashing::Phase::note)};
  };
  for (std::size_t i = 0; i < regions.size(); ++i)
    copy(snapshot + offsets[i], regions[i].address, regions[i].size);
  for (unsigned round = 0; round < rounds_for(event.shape); ++round) {
    cuda.check(launch(), "replaying a launch");
    hasher.hash(lane, regions, event.id, hashing::Phase::replay);
    for (std::size_t i = 0; i < regions.size(); ++i) {
      if (round == 0) {
        copy(first + offsets[i], regions[i].address, regions[i].size);
      } else {
        hasher.widen_spread(lane, job_for(i));
      }
      copy(regions[i].address, snapshot + offsets[i], regions[i].size);
    }
  }
  for (std::size_t i = 0; i < regions.size(); ++i) hasher.post_spread(lane, job_for(i));
  if (lane.capture == 0) cuda.cuMemFreeAsync(snapshot, lane.stream);
}

}  // namespace lastbit::drift::recorder
