// expect: pass
// Each element has a thread of its own, which adds to it atomically.
#include "common.cuh"

__global__ void add_steps(const float* x, float* sums, int steps) {
  for (int step = 0; step < steps; ++step) atomicAdd(&sums[global_id()], x[(step * 4096) + global_id()]);
}

int main() {
  float* sums = zeros(4096);
  add_steps<<<16, 256>>>(on_device(normal(1 << 16)), sums, 16);
  print(sums, 4096);
}
