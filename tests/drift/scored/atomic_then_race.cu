// expect: atomic-order in mean
// expect: data-race in smooth
#include "common.cuh"

__global__ void mean(const float* x, float* out) {
  atomicAdd(out, x[global_id()] / 1000);  // cause
}

__global__ void smooth(float* x, const float* shift, int n) {
  x[global_id()] = (0.5F * x[(global_id() + 4099) % n]) - *shift;  // cause
}

int main() {
  const int n = 1 << 20;
  float* x = on_device(normal(n));
  float* shift = zeros(1);
  mean<<<n / 256, 256>>>(x, shift);
  smooth<<<n / 256, 256>>>(x, shift, n);
  print(x, n);
}
