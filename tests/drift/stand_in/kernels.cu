// The kernels of program.cpp. Their machine code is read and changed as any other; twins.cpp computes for
// them.
extern "C" __global__ void scale(float* x, float* /*out*/) {
  x[(blockIdx.x * blockDim.x) + threadIdx.x] *= 1.1F;
}

extern "C" __global__ void add_up(const float* x, float* out) {
  atomicAdd(out + (threadIdx.x % 8), x[(blockIdx.x * blockDim.x) + threadIdx.x]);
}

extern "C" __global__ void add_own(const float* x, float* out) {
  for (unsigned i = threadIdx.x; i < 4096; i += blockDim.x) atomicAdd(&out[threadIdx.x], x[i]);
}

extern "C" __global__ void racy_sum(const float* x, float* out) {
  *out += x[(blockIdx.x * blockDim.x) + threadIdx.x];
}

extern "C" __global__ void read_shared(const float* x, float* out) {
  __shared__ volatile float tile[32];
  *out = x[0] + tile[threadIdx.x % 32];
}

extern "C" __global__ void store_pointer(float* x, float** out) { *out = x; }

extern "C" __global__ void add_through(const float* x, float* const* table) {
  atomicAdd(*table + (threadIdx.x % 8), x[(blockIdx.x * blockDim.x) + threadIdx.x]);
}

extern "C" __global__ void less_one(const float* x, float* out) { out[threadIdx.x] = x[threadIdx.x] - 1; }

extern "C" __global__ void root(const float* x, float* out) { out[threadIdx.x] = sqrtf(x[threadIdx.x]); }

extern "C" __global__ void stash(const float* x, float* /*out*/, float* workspace) {
  workspace[threadIdx.x] = x[threadIdx.x];
}
