// expect: data-race in transpose
// The float atomic counts whole numbers, and is exact.
#include "common.cuh"

__global__ void transpose(const float* in, float* out, float* tiles, int n) {
  __shared__ float tile[32][33];
  const unsigned x = blockIdx.x * 32;
  const unsigned y = blockIdx.y * 32;
  tile[threadIdx.y][threadIdx.x] = in[((y + threadIdx.y) * n) + x + threadIdx.x];   // cause
  out[((x + threadIdx.y) * n) + y + threadIdx.x] = tile[threadIdx.x][threadIdx.y];  // cause
  if (threadIdx.x + threadIdx.y == 0) atomicAdd(tiles, 1.0F);
}

int main() {
  float* out = zeros(1 << 20);
  float* tiles = zeros(1);
  transpose<<<dim3(32, 32), dim3(32, 32)>>>(on_device(normal(1 << 20)), out, tiles, 1024);
  print(out, 1 << 20);
  print(tiles, 1);
}
