// Plain CUDA that makes a NaN, or only looks as if it might. The argument names the case.
#include <cuda_fp16.h>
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

// Infinities that no float input decides, and masks that look like them. `what` is fixed in each kernel.
enum class Term : std::uint8_t {
  ramp,
  index_divisor,
  count_divisor,
  index_logarithm,
  index_exponential,
  index_power,
  index_tower,
  causal_mask,
  zero_mask,
  threshold_mask,
  given_mask,
  sentinel,
  masked_logarithm,
  mask_and_overflow,
  given_and_overflow
};

template <Term what, typename T>
__global__ void add_term(const T* x, const int* counts, T* out, float factor, float fill) {
  const int i = global_id();
  const auto own = static_cast<float>(x[i]);
  const auto place = static_cast<float>(threadIdx.x);
  const bool is_hidden = threadIdx.x > blockIdx.x;
  switch (what) {
    case Term::ramp: out[i] = own + (place * factor); break;
    case Term::index_divisor: out[i] = own / place; break;
    case Term::count_divisor: out[i] = own + (1 / static_cast<float>(counts[i])); break;
    case Term::index_logarithm: out[i] = own + logf(place); break;
    case Term::index_exponential: out[i] = own + expf(place); break;
    case Term::index_power: out[i] = own + powf(10, place); break;
    case Term::index_tower: out[i] = own + powf(factor, 1000 * place); break;
    case Term::causal_mask: out[i] = is_hidden ? -INFINITY : own / factor; break;
    case Term::zero_mask: out[i] = own == 0 ? -INFINITY : own / factor; break;
    case Term::threshold_mask: out[i] = own < -2 ? -INFINITY : own * factor; break;
    case Term::sentinel: out[i] = counts[i] == 0 ? INFINITY : sqrtf(fabsf(own)); break;
    case Term::masked_logarithm: out[i] = is_hidden ? -INFINITY : logf(1 + (own * own)); break;
    case Term::mask_and_overflow: out[i] = is_hidden ? -INFINITY : own * factor; break;
    case Term::given_mask:
    case Term::given_and_overflow: out[i] = is_hidden ? fill : own * factor; break;
  }
}

template <Term what, typename T = float>
void with_term(float factor) {
  std::vector<float> values = normal(size);
  values[77] = 0;
  std::vector<int> counts(size, 3);
  counts[500] = 0;
  auto* out = unwritten<T>(size);
  const float fill = what == Term::given_mask || what == Term::given_and_overflow ? -INFINITY : 0;
  add_term<what><<<size / 256, 256>>>(on_device(std::vector<T>(values.begin(), values.end())),
                                      on_device(counts), out, factor, fill);
  print(out, size);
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
  if (name == "ramp") with_term<Term::ramp>(3e38F);
  if (name == "half_ramp") with_term<Term::ramp, __half>(1000);
  if (name == "index_divisor") with_term<Term::index_divisor>(1);
  if (name == "count_divisor") with_term<Term::count_divisor>(1);
  if (name == "index_logarithm") with_term<Term::index_logarithm>(1);
  if (name == "index_exponential") with_term<Term::index_exponential>(1);
  if (name == "index_power") with_term<Term::index_power>(1);
  if (name == "index_tower") with_term<Term::index_tower>(10);
  if (name == "mask_and_overflow") with_term<Term::mask_and_overflow>(2e38F);
  if (name == "given_and_overflow") with_term<Term::given_and_overflow>(2e38F);
  if (name == "healthy_causal_mask") with_term<Term::causal_mask>(3);
  if (name == "healthy_half_mask") with_term<Term::causal_mask, __half>(3);
  if (name == "healthy_double_mask") with_term<Term::causal_mask, double>(3);
  if (name == "healthy_zero_mask") with_term<Term::zero_mask>(3);
  if (name == "healthy_threshold_mask") with_term<Term::threshold_mask>(3);
  if (name == "healthy_given_mask") with_term<Term::given_mask>(3);
  if (name == "healthy_far_sentinel") with_term<Term::sentinel>(1);
  if (name == "healthy_masked_logarithm") with_term<Term::masked_logarithm>(1);
  if (name == "unstable") unstable();
  if (name == "healthy_sentinels") sentinels();
  if (name == "zero_length" || name == "healthy_padding") unit_vectors(name == "zero_length");
}
