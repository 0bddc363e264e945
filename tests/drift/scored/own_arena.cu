// expect: atomic-order in column_sums
// All buffers are parts of one allocation, and a harmless list varies beside them.
#include "common.cuh"

__global__ void enlist(int* next, int* list) { list[atomicAdd(next, 1)] = global_id(); }

__global__ void scale(float* x) { x[global_id()] *= 3; }

__global__ void column_sums(const float* x, float* sums) {
  atomicAdd(&sums[threadIdx.x], x[global_id()]);  // cause
}

int main() {
  const int n = 1 << 18;
  float* arena = zeros(1 << 20);
  float* x = arena + 1024;
  float* sums = x + n;
  cudaMemcpy(x, normal(n).data(), n * sizeof(float), cudaMemcpyHostToDevice);
  enlist<<<64, 256>>>(zeros<int>(1), zeros<int>(1 << 14));
  scale<<<n / 256, 256>>>(x);
  column_sums<<<n / 256, 256>>>(x, sums);
  scale<<<1, 256>>>(sums);
  print(sums, 256);
}
