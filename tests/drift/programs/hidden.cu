// Small programs whose fault is easy to mistake, or whose results take a way that the recorder may not see.
// The first argument names one. With "sound", a fixed order replaces the atomic sum. With "brief", it prints
// few digits, and with "silent" none.
#include <cuda.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

constexpr int count = 1 << 16;
constexpr int threads = 256;
constexpr int blocks = count / threads;

__device__ inline unsigned here() { return (blockIdx.x * blockDim.x) + threadIdx.x; }

__device__ inline void add_up(const float* x, float* total, bool is_sound) {
  if (!is_sound) atomicAdd(total, x[here()]);
  for (int i = 0; is_sound && here() == 0 && i < count; ++i) *total += x[i];
}

__global__ void sum(const float* x, float* total, bool is_sound) { add_up(x, total, is_sound); }

__global__ void sum_and_mark(const float* x, float* total, float* mark, bool is_sound, bool adds) {
  if (adds) add_up(x, total, is_sound);
  *mark = 1;
}

struct Operands {
  const float* x;
  float* total;
};

__global__ void sum_through(const Operands* operands, bool is_sound) {
  add_up(operands->x, operands->total, is_sound);
}

__global__ void store(Operands* operands, const float* x, float* total) { *operands = {x, total}; }

__global__ void halve(float* x) { x[here()] *= 0.5F; }

__device__ __managed__ float managed_total;

__global__ void sum_into_managed_variable(const float* x, bool is_sound) {
  add_up(x, &managed_total, is_sound);
}

__global__ void sum_by_blocks(const float* x, float* total) {
  __shared__ float own;
  if (threadIdx.x == 0) own = 0;
  __syncthreads();
  atomicAdd(&own, x[here()]);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(total, own);
}

// The loop lacks its barrier. The ticket and the count do no harm.
template <class Counter>
__global__ void racy_parts(const float* x, float* parts, Counter* done) {
  __shared__ volatile float own[threads];  // NOLINT(modernize-avoid-c-arrays)
  own[threadIdx.x] = x[here()];
  __syncthreads();
  for (unsigned step = threads / 2; step > 0; step /= 2) {
    if (threadIdx.x < step) own[threadIdx.x] = own[threadIdx.x] + own[threadIdx.x + step];
  }
  if (threadIdx.x != 0) return;
  parts[blockIdx.x] = own[0];
  if (atomicAdd(done, Counter{1}) == Counter{2 * blocks}) parts[0] = 0;
}

std::vector<std::string> options;

bool asks(const std::string& option) {
  return std::count(options.begin(), options.end(), option) > 0;  // NOLINT(modernize-use-ranges): C++17.
}

void require(int status) {
  if (status != 0) std::exit(2);
}

template <class T>
T* uploaded(const std::vector<T>& values) {
  T* memory = nullptr;
  require(cudaMalloc(&memory, values.size() * sizeof(T)));
  require(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return memory;
}

float* terms(int size = count) {
  std::vector<float> x(size);
  for (int i = 0; i < size; ++i) x[i] = 1.0F / static_cast<float>(1 + (i % 1000));
  return uploaded(x);
}

float* zeros(int size = 1) { return uploaded(std::vector<float>(size)); }

double fetched(const float* values, int size = 1) {
  std::vector<float> own(size);
  require(cudaMemcpy(own.data(), values, size * sizeof(float), cudaMemcpyDefault));
  double total = 0;
  for (const float value : own) total += value;
  return total;
}

double plain() {
  float* total = zeros();
  sum<<<blocks, threads>>>(terms(), total, asks("sound"));
  return fetched(total);
}

double shared_atomic() {
  float* total = zeros();
  sum_by_blocks<<<blocks, threads>>>(terms(), total);
  return fetched(total);
}

template <class Counter>
double race_beside() {
  constexpr int many = 16;
  float* parts = zeros(many * blocks);
  racy_parts<<<many * blocks, threads>>>(terms(many * count), parts,
                                         uploaded<Counter>({Counter{4 * blocks}}));
  return fetched(parts, many * blocks);
}

double built_graph() {
  float* x = terms();
  float* total = zeros();
  bool is_sound = asks("sound");
  std::vector<void*> arguments{static_cast<void*>(&x), static_cast<void*>(&total), &is_sound};
  const cudaKernelNodeParams launch{
      reinterpret_cast<void*>(sum), blocks, threads, 0, arguments.data(), nullptr};
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t runnable = nullptr;
  require(cudaGraphCreate(&graph, 0));
  require(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
  float own = 0;
  if (asks("copy-node")) {
    cudaGraphNode_t copy = nullptr;
    require(
        cudaGraphAddMemcpyNode1D(&copy, graph, &node, 1, &own, total, sizeof own, cudaMemcpyDeviceToHost));
  }
  require(cudaGraphInstantiate(&runnable, graph));
  require(cudaGraphLaunch(runnable, nullptr));
  require(cudaDeviceSynchronize());
  if (asks("copy-node")) return own + fetched(x);
  halve<<<1, 1>>>(total);
  return fetched(total);
}

double stored_pointer() {
  float* total = zeros();
  auto* operands = uploaded<Operands>({{}});
  store<<<1, 1>>>(operands, terms(), total);
  sum_through<<<blocks, threads>>>(operands, asks("sound"));
  halve<<<1, 1>>>(total);
  return fetched(total);
}

double large_table() {
  float* total = zeros();
  sum_through<<<blocks, threads>>>(uploaded(std::vector<Operands>(count, {terms(), total})), asks("sound"));
  return fetched(total);
}

double managed_struct() {
  Operands* operands = nullptr;
  float* total = nullptr;
  require(cudaMallocManaged(&operands, sizeof *operands));
  require(cudaMallocManaged(&total, sizeof *total));
  *total = 0;
  *operands = {terms(), total};
  sum_through<<<blocks, threads>>>(operands, asks("sound"));
  return fetched(operands->x) + *total;
}

double managed_variable() {
  sum_into_managed_variable<<<blocks, threads>>>(terms(), asks("sound"));
  require(cudaDeviceSynchronize());
  return managed_total;
}

double large_pinned() {
  float* total = nullptr;
  require(cudaMallocHost(&total, std::size_t{65} << 20U));
  *total = 0;
  float* x = terms();
  sum<<<blocks, threads>>>(x, total, asks("sound"));
  return fetched(x) + *total;
}

// Where the device cannot use malloc'ed memory, the launch that has its address leaves it alone.
double malloced() {
  int can_use = 0;
  require(cudaDeviceGetAttribute(&can_use, cudaDevAttrPageableMemoryAccess, 0));
  std::vector<float> total(1);
  float* mark = zeros();
  sum_and_mark<<<blocks, threads>>>(terms(), total.data(), mark, asks("sound"), can_use != 0);
  return fetched(mark) + total[0];
}

#if CUDA_VERSION >= 13000
// A program that was built with CUDA 12.8 calls this first version.
#undef cuMemcpyBatchAsync
extern "C" CUresult cuMemcpyBatchAsync(CUdeviceptr*, CUdeviceptr*, size_t*, size_t, CUmemcpyAttributes*,
                                       size_t*, size_t, size_t*, CUstream);
#endif

double batch() {
  float* total = zeros();
  sum<<<blocks, threads, 0, cudaStreamPerThread>>>(terms(), total, asks("sound"));
  float own = 0;
#if CUDA_VERSION >= 12080
  auto to = reinterpret_cast<CUdeviceptr>(&own);
  auto from = reinterpret_cast<CUdeviceptr>(total);
  std::size_t size = sizeof own;
  std::size_t first = 0;
  std::size_t failed = 0;
  CUmemcpyAttributes order{};
  order.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
  require(cuMemcpyBatchAsync(&to, &from, &size, 1, &order, &first, 1, &failed, cudaStreamPerThread));
#else
  require(cudaMemcpyAsync(&own, total, sizeof own, cudaMemcpyDefault, cudaStreamPerThread));
#endif
  require(cudaDeviceSynchronize());
  return own;
}

// Two mappings side by side. The terms start in the first and end in the second.
double mapped() {
  constexpr std::size_t part = std::size_t{2} << 20U;
  float* total = zeros();
  CUmemAllocationProp kind{};
  kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUdeviceptr start = 0;
  require(cuMemAddressReserve(&start, 2 * part, 0, 0, 0));
  for (const CUdeviceptr address : {start, start + part}) {
    CUmemGenericAllocationHandle handle = 0;
    require(cuMemCreate(&handle, part, &kind, 0));
    require(cuMemMap(address, part, 0, handle, 0));
    require(cuMemSetAccess(address, part, &access, 1));
  }
  float* x = reinterpret_cast<float*>(start + part) - threads;  // NOLINT(performance-no-int-to-ptr)
  const int written = asks("unwritten") ? threads : count;
  require(cudaMemcpy(x, terms(), written * sizeof(float), cudaMemcpyDefault));
  sum<<<blocks, threads>>>(x, total, asks("sound"));
  return fetched(total);
}

int main(int argc, char** argv) {
  options.assign(argv + 1, argv + argc);
  const std::map<std::string, double (*)()> cases{{"plain", plain},
                                                  {"shared-atomic", shared_atomic},
                                                  {"race-beside-ticket", race_beside<unsigned>},
                                                  {"race-beside-count", race_beside<float>},

                                                  {"built-graph", built_graph},
                                                  {"stored-pointer", stored_pointer},
                                                  {"large-table", large_table},
                                                  {"managed-struct", managed_struct},
                                                  {"managed-variable", managed_variable},
                                                  {"large-pinned", large_pinned},
                                                  {"malloc", malloced},
                                                  {"batch", batch},
                                                  {"mapped", mapped}};
  const double result = cases.at(options.at(0))();
  if (!asks("silent")) std::printf(asks("brief") ? "result %.2g\n" : "result %a\n", result);
}
