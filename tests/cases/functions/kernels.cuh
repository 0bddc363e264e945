// A file for a GPU alone. On the cpu, each function is checked without its neighbours.
//   run: check THIS:widen --as cast.bf16.f32
//   verdict: pass
//   evidence: measured
//   run: check THIS:negate --as neg.f32 --range -1e-39:1e-39
//   verdict: pass
//   run: check THIS:strided --as cast.bf16.f32
//   verdict: pass
//   run: check THIS:wrong_at_one --as neg.f32 --range 0.5:2
//   mismatches: 1
//   run: check THIS:one_block --as neg.f32
//   errors: *one result for each element*
//   run: check THIS:add_down --as add.f32.rd
//   status: 0
//   run: check THIS:clamped --as 'fmin(fmax(x, 0), 1)' --range 0.5:2
//   verdict: pass

__device__ float widen(unsigned short x) { return __uint_as_float(x << 16); }
__device__ float add_down(float a, float b) { return __fadd_rd(a, b); }
__device__ float clamped(float x) { return fminf(fmaxf(x, 0), 1); }

__device__ float warp_sum(float x) {
  for (int step = 16; step > 0; step /= 2) x += __shfl_xor_sync(~0u, x, step);
  return x;
}
__device__ float approximate(float x) {
  asm volatile("ex2.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

__global__ void __launch_bounds__(256) negate(const float* __restrict__ x, float* __restrict__ y, int n) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) y[i] = -x[i];
}
extern "C" __global__ void strided(float* y, const unsigned short* x, size_t n) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += size_t{gridDim.x} * blockDim.x)
    y[i] = widen(x[i]);
}
__global__ void wrong_at_one(float* x) {
  float& own = x[blockIdx.x * blockDim.x + threadIdx.x];
  own = own == 1 ? own : -own;
}
__global__ void one_block(const float* x, float* y) { y[threadIdx.x] = -x[threadIdx.x]; }
