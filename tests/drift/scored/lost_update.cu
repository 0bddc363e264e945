// expect: data-race in accumulate
#include "common.cuh"

__global__ void accumulate(const int* bin, const float* x, float* sums, int* visits) {
  atomicAdd(visits, 1);
  sums[bin[global_id()]] += x[global_id()];  // cause
}

int main() {
  const int n = 1 << 19;
  float* sums = zeros(100);
  int* visits = zeros<int>(1);
  accumulate<<<n / 256, 256>>>(on_device(below(100, n)), on_device(normal(n)), sums, visits);
  print(sums, 100);
  print(visits, 1);
}
