// Learns through CUPTI which kernels a closed library launches, and gets their machine code.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace lastbit {

// Code that was loaded before this is not seen. Without CUPTI, or under a profiler, it does nothing.
void start_launch_spy();

struct LaunchedKernel {
  std::string symbol;
  std::string_view cubin;  // It lasts as long as the process.
};

// The kernels that `work` launches and whose code is known.
std::vector<LaunchedKernel> kernels_launched_by(const std::function<void()>& work);

}  // namespace lastbit
