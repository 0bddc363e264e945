// expect: changed-input on the host
#include "common.cuh"

__global__ void square(float* x) { x[global_id()] *= x[global_id()]; }

int main() {
  float* x = on_device(normal(4096, std::random_device()()));
  square<<<16, 256>>>(x);
  print(x, 4096);
}
