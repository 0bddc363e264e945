// Usage: launches COUNT SIDE. It launches so many small kernels. Halfway, side 1 scales by another factor,
// and side 2 overflows.
#include <cstdio>
#include <cstdlib>

__global__ void update(float* x, float factor) {
  x[threadIdx.x] = (x[threadIdx.x] * factor) + static_cast<float>(threadIdx.x);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int count = std::atoi(argv[1]);
  const float factors[] = {0.9999F, 0.9F, 3e38F};
  float values[256];
  float* x = nullptr;
  cudaMalloc(&x, sizeof values);
  cudaMemset(x, 0, sizeof values);
  for (int i = 0; i < count; ++i) update<<<1, 256>>>(x, factors[i == count / 2 ? std::atoi(argv[2]) : 0]);
  cudaMemcpy(values, x, sizeof values, cudaMemcpyDeviceToHost);
  std::printf("%a\n", values[255]);
}
