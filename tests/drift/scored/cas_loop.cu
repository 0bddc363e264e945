// expect: atomic-order in scatter
#include "common.cuh"

__device__ void add(float* place, float term) {
  auto* word = reinterpret_cast<unsigned*>(place);
  unsigned seen = *word;
  for (unsigned assumed = ~seen; assumed != seen;) {
    assumed = seen;
    seen = atomicCAS(word, assumed, __float_as_uint(__uint_as_float(assumed) + term));  // cause
  }
}

__global__ void scatter(const int* row, const float* x, float* out) {
  add(&out[row[global_id()]], x[global_id()]);
}

int main() {
  const int n = 1 << 16;
  float* out = zeros(1000);
  scatter<<<n / 256, 256>>>(on_device(below(1000, n)), on_device(normal(n)), out);
  print(out, 1000);
}
