// expect: pass
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include "common.cuh"

int main() {
  const int n = 1 << 21;
  float* x = on_device(normal(n));
  int* counts = on_device(below(9, n));
  thrust::sort(thrust::device, x, x + n);
  thrust::inclusive_scan(thrust::device, counts, counts + n, counts);
  std::printf("sum %.9g\n", thrust::reduce(thrust::device, x, x + n));
  print(counts, n);
}
