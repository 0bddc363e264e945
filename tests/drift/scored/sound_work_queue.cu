// expect: pass
// The order of the queue varies, and so does a statistic that nobody reads.
#include "common.cuh"

__global__ void enqueue(const float* x, int* queue, int* count, float* statistic) {
  if (x[global_id()] > 0) queue[atomicAdd(count, 1)] = global_id();
  atomicAdd(statistic, x[global_id()]);
}

__global__ void process(float* x, const int* queue, const int* count) {
  if (global_id() < *count) x[queue[global_id()]] = sqrtf(x[queue[global_id()]]);
}

int main() {
  const int n = 1 << 16;
  float* x = on_device(normal(n));
  int* queue = unwritten<int>(n);
  int* count = zeros<int>(1);
  enqueue<<<n / 256, 256>>>(x, queue, count, zeros(1));
  process<<<n / 256, 256>>>(x, queue, count);
  print(x, n);
}
