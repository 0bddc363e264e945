// expect: pass
// Float atomics whose terms are ones, and multiples of a quarter.
#include "common.cuh"

__global__ void tally(const int* bin, float* counts, float* quarters) {
  atomicAdd(&counts[bin[global_id()]], 1.0F);
  atomicAdd(&quarters[bin[global_id()]], 0.25F * static_cast<float>(1 + (threadIdx.x % 8)));
}

int main() {
  float* counts = zeros(64);
  float* quarters = zeros(64);
  tally<<<256, 256>>>(on_device(below(64, 1 << 16)), counts, quarters);
  print(counts, 64);
  print(quarters, 64);
}
