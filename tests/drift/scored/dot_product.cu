// expect: atomic-order in dot
#include "common.cuh"

__global__ void dot(const float* a, const float* b, float* out, int n) {
  float sum = 0;
  for (unsigned i = global_id(); i < n; i += gridDim.x * blockDim.x) sum += a[i] * b[i];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x % 32 == 0) atomicAdd(out, sum);  // cause
}

int main() {
  const int n = 1 << 20;
  float* out = zeros(1);
  dot<<<256, 256>>>(on_device(normal(n)), on_device(normal(n, 2)), out, n);
  print(out, 1);
}
