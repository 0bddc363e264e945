// Plain CUDA that makes a NaN, or only looks as if it might. The argument names the case.
#include <nvtx3/nvToolsExt.h>

#include <climits>
#include <cmath>
#include <string>

#include "../scored/common.cuh"

constexpr int size = 1 << 16;

__global__ void diffuse(const double* old, double* next, double rate) {
  const int i = global_id();
  next[i] = old[i] + (rate * (old[(i + 1) % size] + old[(i + size - 1) % size] - (2 * old[i])));
}

__global__ void normalise(const float* x, const float* lengths, float* out) {
  out[global_id()] = x[global_id()] / lengths[global_id() / 4];
}

__global__ void lengths_of(const float* x, float* lengths) {
  const int i = global_id();
  const float4 own = reinterpret_cast<const float4*>(x)[i];
  lengths[i] = norm4df(own.x, own.y, own.z, own.w);
}

extern "C" __global__ void relax(float* distances, int* parents, const float* weights) {
  const int i = global_id();
  const bool is_reached = i % 3 != 0;
  distances[i] = is_reached ? fminf(distances[i], 2 * weights[i]) : distances[i];
  parents[i] = is_reached ? -1 : INT_MAX;
}

// Each buffer has unused room, which holds NaNs.
float* padded(const std::vector<float>& values) {
  auto* memory = unwritten<float>(values.size() + 100);
  cudaMemset(memory, 0xff, (values.size() + 100) * sizeof(float));
  cudaMemcpy(memory, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice);
  return memory;
}

void unit_vectors(bool has_zero) {
  std::vector<float> values = normal(size);
  if (has_zero) std::fill_n(&values[4000], 4, 0.0F);
  const float* x = padded(values);
  float* lengths = padded(std::vector<float>(size / 4));
  float* out = padded(std::vector<float>(size));
  lengths_of<<<size / 1024, 256>>>(x, lengths);
  nvtxRangePushA("normalise vectors");
  normalise<<<size / 256, 256>>>(x, lengths, out);  // maker zero_length
  nvtxRangePop();
  print(out, size);
}

void unstable() {
  const std::vector<float> start = normal(size);
  double* old = on_device(std::vector<double>(start.begin(), start.end()));
  auto* next = unwritten<double>(size);
  for (int step = 0; step < 400; ++step) {
    diffuse<<<size / 256, 256>>>(old, next, 3);  // maker unstable
    std::swap(old, next);
  }
  print(old, size);
}

void sentinels() {
  float* distances = on_device(std::vector<float>(size, INFINITY));
  int* parents = zeros<int>(size);
  relax<<<size / 256, 256>>>(distances, parents, on_device(normal(size)));
  print(distances, size);
  print(parents, size);
}

int main(int /*count*/, char** words) {
  const std::string name = words[1];
  if (name == "unstable") unstable();
  if (name == "healthy_sentinels") sentinels();
  if (name == "zero_length" || name == "healthy_padding") unit_vectors(name == "zero_length");
}
