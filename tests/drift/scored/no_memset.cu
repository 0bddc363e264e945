// expect: uninitialised-memory in axpy
#include "common.cuh"

__global__ void axpy(const float* x, float* y) { y[global_id()] += 2 * x[global_id()]; }

int main() {
  auto* y = unwritten<float>(4096);
  axpy<<<16, 256>>>(on_device(normal(4096)), y);
  print(y, 4096);
}
