// expect: uninitialised-memory in blur
// Only the last block leaves its halo unwritten.
#include "common.cuh"

__global__ void blur(const float* in, float* out, int n) {
  __shared__ float tile[257];
  const int i = global_id();
  tile[threadIdx.x] = in[i];
  if (threadIdx.x == 255 && i + 1 < n) tile[256] = in[i + 1];
  __syncthreads();
  out[i] = tile[threadIdx.x] + tile[threadIdx.x + 1];  // cause
}

int main() {
  const int n = 1 << 21;
  float* out = zeros(n);
  blur<<<n / 256, 256>>>(on_device(normal(n)), out, n);
  print(out, n);
}
