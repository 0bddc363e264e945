// Calls a subject on inputs that are made from 16 bits, and folds all that it gives into 16 bits.
#pragma once

#if defined(__CUDACC__)
#include <cuda_fp16.h>
#define MUTATION_CODE __device__ __forceinline__
#elif defined(__HIP__)
#define MUTATION_CODE __attribute__((device, always_inline)) inline
#else
#define MUTATION_CODE inline
#endif

#define SUBJECT_PARAMETERS float a, float b, float c, const float *p, float *q, int n
#if defined(__CUDACC__) || defined(__HIP__)
#define SUBJECT(name) static MUTATION_CODE float name(SUBJECT_PARAMETERS)
#else
#define SUBJECT(name) extern "C" __attribute__((noipa)) float name(SUBJECT_PARAMETERS)
#endif

namespace mutation {

constexpr int room = 4;
constexpr int values = 20;  // Of p, and of q.

// A thread's inputs and outputs.
struct Row {
  float a, b, c, result;
  int n;
  float p[values], q[values];
};

// Half are small whole numbers, so that comparisons meet ties. None is a NaN.
inline float next_value(unsigned& state) {
  state = state * 1664525U + 1013904223U;
  if (state >> 31U != 0) return static_cast<float>(static_cast<int>(state >> 20U & 7U) - 3);
  return static_cast<float>(static_cast<int>(state >> 7U) - (1 << 23)) / 1234567.0F;
}

inline Row row_for(unsigned short input) {
  unsigned state = input * 2654435761U;
  Row row{next_value(state), next_value(state), next_value(state), 0, input % 9, {}, {}};
  for (float& value : row.p) value = next_value(state);
  for (float& value : row.q) value = next_value(state);
  return row;
}

// Which NaN comes back depends on the processor, so all count as one.
inline unsigned short folded(const Row& row) {
  const auto bits_of = [](float value) { return value != value ? 1U : __builtin_bit_cast(unsigned, value); };
  unsigned hash = bits_of(row.result);
  for (const float value : row.q) hash = (hash ^ hash >> 15U) * 2246822519U + bits_of(value);
  return static_cast<unsigned short>((hash ^ hash >> 15U) * 2246822519U >> 16U);
}

}  // namespace mutation

#define MUTATION_CALL(name, row) \
  (row).result = name((row).a, (row).b, (row).c, (row).p + mutation::room, (row).q + mutation::room, (row).n)

#if defined(__CUDACC__)
#define KERNEL(name)                                              \
  extern "C" __global__ void name##_kernel(mutation::Row* rows) { \
    MUTATION_CALL(name, rows[blockIdx.x * 32 + threadIdx.x]);     \
  }
#elif defined(__HIP__)
#define KERNEL(name)                                                           \
  extern "C" __attribute__((global)) void name##_kernel(mutation::Row* rows) { \
    MUTATION_CALL(name, rows[__builtin_amdgcn_workitem_id_x()]);               \
  }
#else
#define KERNEL(name)
#endif

// What `lastbit check` sweeps.
#define CHECKED(name)                             \
  inline unsigned short f(unsigned short input) { \
    mutation::Row row = mutation::row_for(input); \
    MUTATION_CALL(name, row);                     \
    return mutation::folded(row);                 \
  }
