// expect: atomic-order in add_up
#include "common.cuh"

struct Operands {
  const float* x;
  float* total;
};

__global__ void prepare(Operands* operands, const float* x, float* total) { *operands = {x, total}; }

__global__ void add_up(const Operands* operands) {
  atomicAdd(operands->total, operands->x[global_id()]);  // cause
}

__global__ void halve(float* total) { *total /= 2; }

int main() {
  auto* operands = unwritten<Operands>(1);
  float* total = zeros(1);
  prepare<<<1, 1>>>(operands, on_device(normal(1 << 16)), total);
  add_up<<<256, 256>>>(operands);
  halve<<<1, 1>>>(total);
  print(total, 1);
}
