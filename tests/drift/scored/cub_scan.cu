// expect: block-order in DeviceScanKernel
#include <cub/device/device_scan.cuh>

#include "common.cuh"

int main() {
  const int n = 1 << 23;
  const float* x = on_device(normal(n));
  float* sums = zeros(n);
  std::size_t bytes = 0;
  cub::DeviceScan::InclusiveSum(nullptr, bytes, x, sums, n);
  cub::DeviceScan::InclusiveSum(unwritten<char>(bytes), bytes, x, sums, n);
  print(sums, n);
}
