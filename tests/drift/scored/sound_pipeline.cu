// expect: pass
// Two streams with an event between them, memory from a pool, and results in 128 MiB of pinned memory.
#include "common.cuh"

__global__ void fill(float* x) { x[global_id()] = sinf(static_cast<float>(global_id())); }

__global__ void publish(const float* x, float* out) { out[global_id()] = 2 * x[global_id()]; }

int main() {
  float* x = nullptr;
  float* out = nullptr;
  cudaStream_t one = nullptr;
  cudaStream_t other = nullptr;
  cudaEvent_t ready = nullptr;
  cudaStreamCreate(&one);
  cudaStreamCreate(&other);
  cudaEventCreate(&ready);
  cudaMallocHost(&out, 1U << 27U);
  cudaMallocAsync(&x, 1U << 18U, one);
  fill<<<256, 256, 0, one>>>(x);
  cudaEventRecord(ready, one);
  cudaStreamWaitEvent(other, ready);
  publish<<<256, 256, 0, other>>>(x, out);
  cudaStreamSynchronize(other);
  std::printf("value %.9g\n", out[12345]);
}
