// expect: data-race in multiply
// The barrier at the end of the loop is missing.
#include "common.cuh"

__global__ void multiply(const float* a, const float* b, float* c, unsigned n) {
  __shared__ float left[32][32];
  __shared__ float right[32][32];
  const unsigned row = (blockIdx.y * 32) + threadIdx.y;
  const unsigned column = (blockIdx.x * 32) + threadIdx.x;
  float sum = 0;
  for (unsigned start = 0; start < n; start += 32) {
    left[threadIdx.y][threadIdx.x] = a[(row * n) + start + threadIdx.x];        // cause
    right[threadIdx.y][threadIdx.x] = b[((start + threadIdx.y) * n) + column];  // cause
    __syncthreads();
    for (unsigned k = 0; k < 32; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];  // cause
  }
  c[(row * n) + column] = sum;
}

int main() {
  float* c = zeros(1 << 20);
  multiply<<<dim3(32, 32), dim3(32, 32)>>>(on_device(normal(1 << 20)), on_device(normal(1 << 20, 2)), c,
                                           1024);
  print(c, 1 << 20);
}
