// Subjects that only a GPU can run. See subjects.h.
#include "subject.h"

SUBJECT(warp_sum) {
  float sum = a;
  for (int i = 0; i < 4; ++i) sum += __shfl_xor_sync(~0U, sum, 1 << i);
  return sum * b;
}

SUBJECT(neighbours) {
  __shared__ float tile[128];
  tile[threadIdx.x] = a * 2.0f;
  __syncthreads();
  return tile[(threadIdx.x + 3) & 31] - b;
}

SUBJECT(directed) {
  q[0] = __fadd_rn(a, b);
  q[1] = __fmul_rn(b, c);
  return __expf(a) - __fdividef(b, c);
}

SUBJECT(halves) {
  const __half sum = __hadd(__float2half_rn(a), __float2half_rn(b * 0.5f));
  return __half2float(sum) + c;
}
