// expect: atomic-order in add_loss
// The terms are zero in the first steps, and the sum is a variable of the module.
#include "common.cuh"

__device__ float loss;
__constant__ float weight;

__global__ void add_loss(const float* x) {
  atomicAdd(&loss, weight * x[global_id()]);  // cause
}

int main() {
  const float* x = on_device(normal(1 << 16));
  for (int step = 0; step < 6; ++step) {
    const float own = step < 4 ? 0.0F : 0.3F;
    cudaMemcpyToSymbol(weight, &own, sizeof own);
    add_loss<<<256, 256>>>(x);
  }
  float total = 0;
  cudaMemcpyFromSymbol(&total, loss, sizeof total);
  std::printf("loss %.3g\n", total);
}
