// expect: data-race in reduce
// The ticket only elects the block that adds up the parts, in a fixed order.
#include "common.cuh"

__global__ void reduce(const float* x, volatile float* parts, unsigned* ticket, float* total) {
  __shared__ volatile float tile[1024];
  tile[threadIdx.x] = x[global_id()];
  __syncthreads();
  for (unsigned half = 512; half > 0; half /= 2) {
    if (threadIdx.x < half) tile[threadIdx.x] = tile[threadIdx.x] + tile[threadIdx.x + half];  // cause
  }
  if (threadIdx.x != 0) return;
  parts[blockIdx.x] = tile[0];  // cause
  __threadfence();
  if (atomicInc(ticket, gridDim.x) != gridDim.x - 1) return;
  for (unsigned i = 0; i < gridDim.x; ++i) *total += parts[i];
}

int main() {
  float* total = zeros(1);
  reduce<<<1024, 1024>>>(on_device(normal(1 << 20)), zeros(1024), zeros<unsigned>(1), total);
  print(total, 1);
}
