// Learns through CUPTI which kernels a closed library launches, and gets their machine code.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace lastbit {

// Code that was loaded before this is not seen. Without CUPTI, or under a profiler, it does nothing.
void start_launch_spy();
// Lanes see their launches only while this holds, and each launch is then a little slower. Returns what held
// before. No thread may be in a launch, or CUPTI can stop reporting that thread's.
bool keep_launch_spy_on(bool is_on);

struct LaunchedKernel {
  std::string symbol;
  std::string_view cubin;  // It lasts as long as the process.
};

// The kernels that `work` launches, once for each build of them that is loaded. One whose code is not known
// has an empty cubin.
std::vector<LaunchedKernel> kernels_launched_by(const std::function<void()>& work);

struct SeenLaunch {
  std::string symbol;
  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};

  // "4x1x1 blocks of 128x1x1 threads"
  [[nodiscard]] std::string text() const;
  bool operator==(const SeenLaunch&) const = default;
};

// Each launch of any thread while `work` runs, for a process that is not lastbit's own: CUPTI is free again
// afterwards. Empty without CUPTI, or under a profiler.
std::vector<SeenLaunch> launches_of(const std::function<void()>& work);
// During that work.
std::size_t launches_so_far();

}  // namespace lastbit
