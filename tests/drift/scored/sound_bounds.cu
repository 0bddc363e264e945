// expect: pass
// A maximum by compare-and-swap, and a sum in fixed point.
#include "common.cuh"

__global__ void bounds(const float* x, float* largest, unsigned long long* sum) {
  const float value = x[global_id()];
  auto* word = reinterpret_cast<int*>(largest);
  for (int seen = *word, assumed = ~seen; assumed != seen;) {
    assumed = seen;
    seen = atomicCAS(word, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
  }
  atomicAdd(sum, static_cast<unsigned long long>(fabsf(value) * 1e6F));
}

int main() {
  float* largest = zeros(1);
  auto* sum = zeros<unsigned long long>(1);
  bounds<<<64, 256>>>(on_device(normal(1 << 14)), largest, sum);
  print(largest, 1);
  print(sum, 1);
}
