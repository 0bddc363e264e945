// expect: at-risk in add_parts
// Each block has more work than the one before, so they arrive in order.
#include "common.cuh"

__global__ void add_parts(const float* x, float* total) {
  float sum = 0;
  for (unsigned i = 0; i < (blockIdx.x + 1) * 20'000; ++i) sum = (sum * 0.999F) + x[i % 4096];
  atomicAdd(total, sum);  // cause
}

int main() {
  float* total = zeros(1);
  add_parts<<<6, 1>>>(on_device(normal(4096)), total);
  print(total, 1);
}
