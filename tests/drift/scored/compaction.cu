// expect: atomic-order in keep_positive
#include "common.cuh"

__global__ void keep_positive(const float* x, float* kept, int* count) {
  const float value = x[global_id()];
  if (value > 0) kept[atomicAdd(count, 1)] = value;  // cause
}

__global__ void add_in_order(const float* kept, const int* count, float* total) {
  for (int i = 0; i < *count; ++i) *total += kept[i];
}

int main() {
  const int n = 1 << 15;
  float* kept = zeros(n);
  int* count = zeros<int>(1);
  float* total = zeros(1);
  keep_positive<<<n / 128, 128>>>(on_device(normal(n)), kept, count);
  add_in_order<<<1, 1>>>(kept, count, total);
  print(total, 1);
}
