// expect: data-race in relax
#include "common.cuh"

__global__ void relax(float* u, int n) {
  const int i = global_id();
  if (i >= n && i < n * (n - 1)) u[i] = 0.25F * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n]);  // cause
}

int main() {
  float* u = on_device(normal(1 << 20));
  for (int sweep = 0; sweep < 5; ++sweep) relax<<<4096, 256>>>(u, 1024);
  print(u, 1 << 20);
}
