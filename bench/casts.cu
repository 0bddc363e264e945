// The header's cast and the vendor's, each in registers alone and between two arrays. The benchmark defines
// FROM, TO, OURS and THEIRS.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <lastbit/lastbit.h>

#ifndef FROM
#define FROM float
#define TO __half
#define OURS lastbit::cast<TO>(x)
#define THEIRS __float2half_rn(x)
#endif

template <class T>
using Word = decltype(lastbit::bits_type<T>{} + 0U);

struct Arrays {
  const FROM* in;
  TO* out;
  unsigned count;
};

template <bool IsOurs>
__device__ TO converted(FROM x) {
  if constexpr (IsOurs) return OURS;
  return THEIRS;
}

template <bool IsOurs>
__device__ void in_registers(const Arrays& p) {
  const unsigned thread = (blockIdx.x * blockDim.x) + threadIdx.x;
  Word<FROM> input = lastbit::to_bits(p.in[thread]);
  Word<TO> folded = 0;
#pragma unroll 16
  for (int i = 0; i < 1024; ++i, input += p.count + 1)
    folded ^= lastbit::to_bits(converted<IsOurs>(lastbit::from_bits<FROM>(input)));
  p.out[thread] = lastbit::from_bits<TO>(folded);
}

template <bool IsOurs>
__device__ void between_arrays(const Arrays& p) {
#pragma unroll 4
  for (unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x; i < p.count; i += gridDim.x * blockDim.x)
    p.out[i] = converted<IsOurs>(p.in[i]);
}

extern "C" __global__ void ours_in_registers(const Arrays p) { in_registers<true>(p); }
extern "C" __global__ void theirs_in_registers(const Arrays p) { in_registers<false>(p); }
extern "C" __global__ void ours_between_arrays(const Arrays p) { between_arrays<true>(p); }
extern "C" __global__ void theirs_between_arrays(const Arrays p) { between_arrays<false>(p); }
