// expect: uninitialised-memory in row_sums
// Threads past the end of a row write nothing, and the sum reads their places.
#include "common.cuh"

__global__ void row_sums(const float* x, float* sums, unsigned length) {
  __shared__ float tile[256];
  if (threadIdx.x < length) tile[threadIdx.x] = x[(blockIdx.x * length) + threadIdx.x];
  __syncthreads();
  if (threadIdx.x != 0) return;
  float sum = 0;
  for (const float term : tile) sum += term;  // cause
  sums[blockIdx.x] = sum;
}

__global__ void reverse(float* x) {
  __shared__ float tile[1024];
  tile[threadIdx.x] = x[global_id()];
  __syncthreads();
  x[global_id()] = tile[1023 - threadIdx.x];
}

int main() {
  float* x = on_device(normal(1 << 20));
  float* sums = zeros(64);
  reverse<<<1024, 1024>>>(x);
  row_sums<<<64, 256>>>(x, sums, 200);
  print(sums, 64);
}
