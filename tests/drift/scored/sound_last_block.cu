// expect: pass
#include "common.cuh"

__global__ void reduce(const float* x, volatile float* parts, unsigned* ticket, float* total) {
  __shared__ float tile[256];
  tile[threadIdx.x] = x[global_id()];
  for (unsigned half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) tile[threadIdx.x] += tile[threadIdx.x + half];
  }
  if (threadIdx.x != 0) return;
  parts[blockIdx.x] = tile[0];
  __threadfence();
  if (atomicInc(ticket, gridDim.x) != gridDim.x - 1) return;
  for (unsigned i = 0; i < gridDim.x; ++i) *total += parts[i];
}

int main() {
  float* total = zeros(1);
  reduce<<<1024, 256>>>(on_device(normal(1 << 18)), unwritten<float>(1024), zeros<unsigned>(1), total);
  print(total, 1);
}
