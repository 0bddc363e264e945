// expect: block-order in ScanByKey
#include <thrust/execution_policy.h>
#include <thrust/scan.h>

#include "common.cuh"

int main() {
  const int n = 1 << 23;
  std::vector<int> rows(n);
  for (int i = 0; i < n; ++i) rows[i] = i / 3'000'000;
  int* keys = on_device(rows);
  float* x = on_device(normal(n));
  thrust::inclusive_scan_by_key(thrust::device, keys, keys + n, x, x);
  print(x, n);
}
