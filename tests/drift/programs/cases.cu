// Small programs with one known source of drift, or none. The first argument names one, and the others change
// it.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

constexpr int count = 1 << 16;
constexpr int threads = 256;
constexpr int blocks = count / threads;

__device__ inline unsigned here() { return (blockIdx.x * blockDim.x) + threadIdx.x; }

__global__ void scale(float* x, float factor) { x[here()] *= factor; }

__global__ void atomic_sum(const float* x, float* total) {
  atomicAdd(total, x[here()]);  // The float atomic.
}

__global__ void ordered_sum(const float* x, float* total) {
  extern __shared__ float parts[];  // NOLINT(modernize-avoid-c-arrays)
  parts[threadIdx.x] = 0;
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) parts[threadIdx.x] += x[i];
  __syncthreads();
  for (unsigned i = 0; i < blockDim.x && threadIdx.x == 0; ++i) *total += parts[i];
}

__global__ void racy_sum(const float* x, float* total) { *total += x[here()]; }

__global__ void enlist(unsigned* next, unsigned* list) { list[atomicAdd(next, 1)] = here(); }

__global__ void double_listed(const unsigned* list, float* x) { x[list[here()]] *= 2; }

__device__ float running_total;

__global__ void sum_into_variable(const float* x) { atomicAdd(&running_total, x[here()]); }

__global__ void sum_through_table(float* const* table) { atomicAdd(table[1], table[0][here()]); }

__global__ void spin(const volatile float* flag) {
  while (*flag == 0) {
  }
}

std::vector<std::string> options;

bool asks(const std::string& option) {
  return std::count(options.begin(), options.end(), option) > 0;  // NOLINT(modernize-use-ranges): C++17.
}

template <class T>
T* fresh(std::size_t size) {
  T* memory = nullptr;
  cudaMalloc(&memory, size * sizeof(T));
  return memory;
}

template <class T>
T* uploaded(const std::vector<T>& values, std::size_t size = 0) {
  T* memory = fresh<T>(std::max(size, values.size()));
  cudaMemcpy(static_cast<void*>(memory), static_cast<const void*>(values.data()), values.size() * sizeof(T),
             cudaMemcpyHostToDevice);
  return memory;
}

float* terms(int seed = 1, int written = count) {
  std::vector<float> x(written);
  for (int i = 0; i < written; ++i) x[i] = 1.0F / static_cast<float>(seed + (i % 1000));
  if (asks("other-input")) x[7] = 3;
  return uploaded(x, count);
}

float* zero() { return uploaded<float>({0}); }

float fetched(const float* value) {
  float own = 0;
  if (cudaMemcpy(&own, value, sizeof own, cudaMemcpyDefault) != cudaSuccess) std::exit(2);
  return own;
}

float sum_in_order(const float* x, cudaStream_t stream = nullptr) {
  float* total = zero();
  const int width = asks("other-shape") ? 96 : threads;
  ordered_sum<<<1, width, width * sizeof(float), stream>>>(x, total);
  cudaStreamSynchronize(stream);
  return fetched(total);
}

float steady() {
  float* x = terms();
  float* spare = terms(2);
  for (int i = 0; i < 4; ++i) {
    if (asks("extra-idle")) scale<<<blocks, threads>>>(spare, 3);
    scale<<<blocks, threads>>>(x, asks("other-scalar") && i == 2 ? 1.5F : 1.1F);
  }
  if (asks("extra-work")) racy_sum<<<1, 1>>>(spare, x);
  if (asks("crash")) {
    cudaDeviceSynchronize();
    std::abort();
  }
  if (asks("hang")) spin<<<1, 1>>>(zero());
  return sum_in_order(x);
}

// The order of the list varies and does no harm. The sum, if asked for, comes after it.
float scratch() {
  float* x = terms();
  auto* list = fresh<unsigned>(count);
  enlist<<<blocks, threads>>>(uploaded<unsigned>({0}), list);
  double_listed<<<blocks, threads>>>(list, x);
  if (!asks("atomic")) return sum_in_order(x);
  float* total = zero();
  atomic_sum<<<blocks, threads>>>(x, total);
  // The host passes the difference on.
  scale<<<blocks, threads>>>(x, fetched(total));
  return sum_in_order(x);
}

float graph() {
  float* x = terms();
  float* total = zero();
  cudaStream_t stream = nullptr;
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t runnable = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  scale<<<blocks, threads, 0, stream>>>(x, 1.1F);
  atomic_sum<<<blocks, threads, 0, stream>>>(x, total);
  scale<<<1, 1, 0, stream>>>(total, 0.5F);
  cudaStreamEndCapture(stream, &captured);
  if (cudaGraphInstantiate(&runnable, captured) != cudaSuccess) std::exit(2);
  for (int i = 0; i < 3; ++i) cudaGraphLaunch(runnable, stream);
  return fetched(total);
}

float race() {
  float* total = zero();
  racy_sum<<<blocks, threads>>>(terms(), total);
  return fetched(total);
}

// The sum may start before, during or after the scaling.
float streams() {
  float* x = terms();
  float* total = zero();
  cudaStream_t one = nullptr;
  cudaStream_t other = nullptr;
  cudaStreamCreate(&one);
  cudaStreamCreate(&other);
  for (int i = 0; i < 50; ++i) {
    scale<<<blocks, threads, 0, one>>>(x, 1.01F);
    ordered_sum<<<1, threads, threads * sizeof(float), other>>>(x, total);
  }
  return fetched(total);
}

float workers() {
  std::vector<float> sums(4);
  std::vector<std::thread> team;
  team.reserve(sums.size());
  for (int i = 0; i < 4; ++i) {
    team.emplace_back([&, own = asks("reversed") ? 3 - i : i] {
      float* x = terms(own + 1);
      cudaDeviceSynchronize();
      for (int round = 0; round < 3; ++round) scale<<<blocks, threads, 0, cudaStreamPerThread>>>(x, 1.1F);
      sums[own] = sum_in_order(x, cudaStreamPerThread);
    });
  }
  for (std::thread& worker : team) worker.join();
  return sums[0] + sums[1] + sums[2] + sums[3];
}

float variable() {
  sum_into_variable<<<blocks, threads>>>(terms());
  float total = 0;
  cudaMemcpyFromSymbol(&total, running_total, sizeof total);
  return total;
}

float table() {
  float* total = zero();
  sum_through_table<<<blocks, threads>>>(uploaded<float*>({terms(), total}));
  return fetched(total);
}

float managed() {
  float* total = nullptr;
  cudaMallocManaged(&total, sizeof *total);
  *total = 0;
  atomic_sum<<<blocks, threads>>>(terms(), total);
  cudaDeviceSynchronize();
  return *total;
}

float partly_initialised() { return sum_in_order(terms(1, 4)); }

int main(int argc, char** argv) {
  options.assign(argv + 1, argv + argc);
  const std::map<std::string, float (*)()> cases{
      {"steady", steady},     {"scratch", scratch},
      {"graph", graph},       {"race", race},
      {"streams", streams},   {"workers", workers},
      {"variable", variable}, {"table", table},
      {"managed", managed},   {"partly-initialised", partly_initialised}};
  std::printf("result %a\n", cases.at(options.at(0))());
}
