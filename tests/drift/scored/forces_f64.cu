// expect: atomic-order in add_forces
// The pairs are counted exactly, as whole numbers, on an earlier line.
#include "common.cuh"

__global__ void add_forces(const int* from, const float* strength, double* force, double* count) {
  const int pair = global_id();
  atomicAdd(count, 1.0);
  atomicAdd(&force[from[pair]], exp(static_cast<double>(strength[pair])));  // cause
}

int main() {
  const int pairs = 1 << 17;
  auto* force = zeros<double>(500);
  auto* count = zeros<double>(1);
  add_forces<<<pairs / 128, 128>>>(on_device(below(500, pairs)), on_device(normal(pairs)), force, count);
  print(force, 500);
  print(count, 1);
}
