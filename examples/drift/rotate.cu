// Turns a vector through the angle of another. make_history.sh grows a history around this file.
#include <cstdio>

struct Vec {
  float x;
  float y;
};

__device__ __forceinline__ Vec rotate(Vec v, Vec by) {
  return {(by.x * v.x) + (by.y * v.y), (by.x * v.y) - (by.y * v.x)};
}

__global__ void step(const Vec* pair, Vec* turned, float* term) {
  const Vec v = pair[0];
  const Vec by = pair[1];
  // The logged term goes here.
  *turned = rotate(v, by);
}

int main() {
  const Vec v{0x1.02aa4ep+2F, -0x1.589246p-9F};
  const Vec by{0x1.ffffdep-1F, 0x1.46509cp-10F};
  Vec* pair = nullptr;
  Vec* turned = nullptr;
  float* term = nullptr;
  cudaMalloc(&pair, 2 * sizeof(Vec));
  cudaMalloc(&turned, sizeof(Vec));
  cudaMalloc(&term, sizeof(float));
  cudaMemcpy(pair, &v, sizeof v, cudaMemcpyHostToDevice);
  cudaMemcpy(pair + 1, &by, sizeof by, cudaMemcpyHostToDevice);
  step<<<1, 1>>>(pair, turned, term);
  Vec result{};
  if (const cudaError_t error = cudaMemcpy(&result, turned, sizeof result, cudaMemcpyDeviceToHost)) {
    std::puts(cudaGetErrorString(error));
    return 1;
  }
  std::printf("%a %a\n", result.x, result.y);
}
