// expect: data-race in block_sums
// expect: atomic-order in block_sums
#include "common.cuh"

__global__ void block_sums(const float* x, float* total) {
  __shared__ volatile float tile[512];
  tile[threadIdx.x] = x[global_id()];
  __syncthreads();
  for (unsigned half = 256; half > 0; half /= 2) {
    if (threadIdx.x < half) tile[threadIdx.x] = tile[threadIdx.x] + tile[threadIdx.x + half];  // cause
  }
  if (threadIdx.x == 0) atomicAdd(total, tile[0]);  // cause
}

int main() {
  float* total = zeros(1);
  block_sums<<<2048, 512>>>(on_device(normal(1 << 20)), total);
  print(total, 1);
}
