// Dot products by two matrix instructions in a row. A block takes one at a time. Every row of A and every
// column of B hold its operands, so every element of the result is that product, and each is read in turn.
#include "subjects/kernels/rows.h"

namespace lastbit::kernels {
namespace {

// An instruction takes 32 bytes of each operand. A thread holds two of their words, by its place in its quad.
struct Words {
  U32 low;
  U32 high;
};

__device__ const U32* slice_of(const void* rows, const RowParameters& p, U32 row, U32 step) {
  return reinterpret_cast<const U32*>(static_cast<const U8*>(rows) + (U64{row} * p.stride) + (step * 32ULL));
}

__device__ Words words_in(const U32* slice) { return {slice[threadIdx.x % 4], slice[(threadIdx.x % 4) + 4]}; }

template <class T, U32 count, class Step>
__device__ void for_each_row(const RowParameters& p, Step step) {
  for (U32 row = blockIdx.x; row < p.rows; row += gridDim.x) {
    alignas(8) T sums[count] = {};
    for (U32 k = 0; k < 2; ++k) step(sums, slice_of(p.a, p, row, k), slice_of(p.b, p, row, k));
    for (U32 i = 0; i < count; ++i) {
      if (row % (count * blockDim.x) == (i * blockDim.x) + threadIdx.x)
        static_cast<T*>(p.results)[row] = sums[i];
    }
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LASTBIT_MMA(name, shape, type)                                          \
  LASTBIT_KERNEL(name, RowParameters) {                                         \
    for_each_row<float, 4>(p, [](float* d, const U32* as, const U32* bs) {      \
      const Words a = words_in(as);                                             \
      const Words b = words_in(bs);                                             \
      asm volatile("mma.sync.aligned." shape ".row.col.f32." type "." type      \
                   ".f32 {%0,%1,%2,%3}, {%4,%4,%5,%5}, {%6,%7}, {%0,%1,%2,%3};" \
                   : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])             \
                   : "r"(a.low), "r"(a.high), "r"(b.low), "r"(b.high));         \
    });                                                                         \
  }

// B lies in shared memory as two matrices of 8 columns by 16 bytes, 128 bytes apart.
#define LASTBIT_WGMMA(name, shape, type, transposed)                                                       \
  LASTBIT_KERNEL(name, RowParameters) {                                                                    \
    for_each_row<float, 4>(p, [](float* d, const U32* as, const U32* bs) {                                 \
      __shared__ __align__(128) U32 tile[64];                                                              \
      __syncthreads();                                                                                     \
      if (threadIdx.x < 64) tile[threadIdx.x] = bs[(threadIdx.x / 32 * 4) + (threadIdx.x % 4)];            \
      asm volatile("fence.proxy.async;" ::: "memory");                                                     \
      __syncthreads();                                                                                     \
      const Words a = words_in(as);                                                                        \
      const U64 descriptor = (__cvta_generic_to_shared(tile) >> 4U & 0x3fffU) | 8ULL << 16U | 8ULL << 32U; \
      asm volatile(                                                                                        \
          "wgmma.fence.sync.aligned;"                                                                      \
          "wgmma.mma_async.sync.aligned." shape ".f32." type "." type                                      \
          " {%0,%1,%2,%3}, {%4,%4,%5,%5}, %6, 1, 1, 1" transposed                                          \
          ";"                                                                                              \
          "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"                              \
          : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                                                 \
          : "r"(a.low), "r"(a.high), "l"(descriptor)                                                       \
          : "memory");                                                                                     \
    });                                                                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

#if __CUDA_ARCH__ >= 800
LASTBIT_MMA(mma_f16_f32, "m16n8k16", "f16")
LASTBIT_MMA(mma_bf16_f32, "m16n8k16", "bf16")
LASTBIT_MMA(mma_tf32_f32, "m16n8k8", "tf32")

LASTBIT_KERNEL(mma_f16_f16, RowParameters) {
  for_each_row<U16, 4>(p, [](U16* sums, const U32* as, const U32* bs) {
    const Words a = words_in(as);
    const Words b = words_in(bs);
    U32 d[2];
    memcpy(d, sums, sizeof d);
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%2,%3,%3}, {%4,%5}, {%0,%1};"
                 : "+r"(d[0]), "+r"(d[1])
                 : "r"(a.low), "r"(a.high), "r"(b.low), "r"(b.high));
    memcpy(sums, d, sizeof d);
  });
}

LASTBIT_KERNEL(mma_f64_f64, RowParameters) {
  for_each_row<double, 2>(p, [](double* d, const U32* as, const U32* bs) {
    const double a = reinterpret_cast<const double*>(as)[threadIdx.x % 4];
    const double b = reinterpret_cast<const double*>(bs)[threadIdx.x % 4];
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                 : "+d"(d[0]), "+d"(d[1])
                 : "d"(a), "d"(b));
  });
}
#endif

#if __CUDA_ARCH__ >= 890
LASTBIT_MMA(mma_e4m3fn_f32, "m16n8k32", "e4m3")
LASTBIT_MMA(mma_e5m2_f32, "m16n8k32", "e5m2")
#endif

#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
LASTBIT_WGMMA(wgmma_f16_f32, "m64n8k16", "f16", ", 0")
LASTBIT_WGMMA(wgmma_bf16_f32, "m64n8k16", "bf16", ", 0")
LASTBIT_WGMMA(wgmma_tf32_f32, "m64n8k8", "tf32", "")
LASTBIT_WGMMA(wgmma_e4m3fn_f32, "m64n8k32", "e4m3", "")
LASTBIT_WGMMA(wgmma_e5m2_f32, "m64n8k32", "e5m2", "")
#endif

}  // namespace lastbit::kernels
