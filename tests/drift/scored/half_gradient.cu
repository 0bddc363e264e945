// expect: atomic-order in add_rows
#include <cuda_fp16.h>

#include "common.cuh"

__global__ void add_rows(const int* token, const float* gradient, __half2* table) {
  const float own = gradient[global_id()];
  atomicAdd(&table[(token[blockIdx.x] * 64) + threadIdx.x], __floats2half2_rn(own, -own / 3));  // cause
}

int main() {
  auto* table = zeros<__half>(6400);
  add_rows<<<2048, 64>>>(on_device(below(50, 2048)), on_device(normal(1 << 17)),
                         reinterpret_cast<__half2*>(table));
  print(table, 6400);
}
