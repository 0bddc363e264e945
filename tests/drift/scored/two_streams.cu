// expect: data-race in scale|pick
#include "common.cuh"

__global__ void scale(float* x) { x[global_id()] *= 1.01F; }

__global__ void pick(const float* x, float* out) {
  for (int i = 0; i < 200; ++i) out[threadIdx.x] += x[(i * 4096) + threadIdx.x];
}

int main() {
  float* x = on_device(normal(1 << 22));
  float* out = zeros(256);
  cudaStream_t one = nullptr;
  cudaStream_t other = nullptr;
  cudaStreamCreate(&one);
  cudaStreamCreate(&other);
  for (int step = 0; step < 50; ++step) {
    scale<<<1 << 14, 256, 0, one>>>(x);
    pick<<<1, 256, 0, other>>>(x, out);
  }
  print(out, 256);
}
