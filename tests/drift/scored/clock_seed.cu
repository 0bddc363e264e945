// expect: changed-input in jitter
#include "common.cuh"

__global__ void jitter(float* x) {
  const auto seed = static_cast<unsigned>(clock64());  // cause
  x[global_id()] += static_cast<float>((seed * 2654435761U) >> 8U) * 1e-9F;
}

int main() {
  float* x = on_device(normal(4096));
  jitter<<<16, 256>>>(x);
  print(x, 4096);
}
