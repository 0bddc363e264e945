// Adds a million floats with atomicAdd, so the last bits of the sum change from run to run.
#include <cstdio>

__global__ void add_up(float* total) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  atomicAdd(total, static_cast<float>(i % 1000) / 7);
}

int main() {
  float* total = nullptr;
  float sum = 0;
  cudaMalloc(&total, sizeof sum);
  cudaMemset(total, 0, sizeof sum);
  add_up<<<4096, 256>>>(total);
  cudaMemcpy(&sum, total, sizeof sum, cudaMemcpyDeviceToHost);
  std::printf("sum %.9g\n", sum);
}
