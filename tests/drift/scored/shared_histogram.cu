// expect: atomic-order in weighted_bins
#include "common.cuh"

__global__ void weighted_bins(const int* bin, const float* weight, float* out) {
  __shared__ float bins[16];
  if (threadIdx.x < 16) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[bin[global_id()]], weight[global_id()]);  // cause
  __syncthreads();
  if (threadIdx.x < 16) out[(blockIdx.x * 16) + threadIdx.x] = bins[threadIdx.x];
}

int main() {
  const int n = 1 << 18;
  float* out = zeros(4096);
  weighted_bins<<<256, 1024>>>(on_device(below(16, n)), on_device(normal(n)), out);
  print(out, 4096);
}
