// Comes before everything that is compiled at run time, so that one source serves every target.
//
// LASTBIT_KERNEL(name, Parameters) opens a kernel whose body sees `p`, its one struct of parameters. On the
// host it is called once for each block, and also sees `block`. LASTBIT_FOR_EACH(i, count) shares out
// a multiple of 1,024 items; launch it with one block for each 1,024.
#pragma once

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names being declared.
#if defined(__CUDACC__) || defined(__HIP__)

#define LASTBIT_ON_GPU 1
#if defined(__HIP__)
// These need none of HIP's headers, which the amdgpu targets do without.
#define LASTBIT_INLINE __attribute__((device, always_inline)) inline
#define LASTBIT_NOINLINE __attribute__((device, noinline))
#define LASTBIT_KERNEL(name, Parameters) extern "C" __attribute__((global)) void name(const Parameters p)
#define LASTBIT_THREAD \
  (__builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x())
#define LASTBIT_THREADS __builtin_amdgcn_grid_size_x()
#else
#define LASTBIT_INLINE __device__ __forceinline__
#define LASTBIT_NOINLINE __device__ __attribute__((noinline))
#define LASTBIT_KERNEL(name, Parameters) extern "C" __global__ void name(const Parameters p)
#define LASTBIT_THREAD (blockIdx.x * blockDim.x + threadIdx.x)
#define LASTBIT_THREADS (gridDim.x * blockDim.x)
#endif
#define LASTBIT_FOR_EACH(i, count) for (unsigned i = LASTBIT_THREAD; i < (count); i += LASTBIT_THREADS)

#else

#define LASTBIT_ON_GPU 0
#define LASTBIT_INLINE inline __attribute__((always_inline))
#define LASTBIT_NOINLINE __attribute__((noinline))
// A fixed trip count lets the compiler vectorise, as it would the user's own loops.
#define LASTBIT_FOR_EACH(i, count) \
  for (unsigned long i = block * 1024UL, lastbit_left = 1024; lastbit_left != 0; ++i, --lastbit_left)
#define LASTBIT_EXPORT extern "C" __attribute__((visibility("default")))
#define LASTBIT_KERNEL(name, Parameters) \
  LASTBIT_EXPORT __attribute__((flatten)) void name(const Parameters& p, [[maybe_unused]] unsigned block)

#if defined(LASTBIT_START_UP)
LASTBIT_EXPORT __attribute__((weak)) int lastbit_start_up() { return LASTBIT_START_UP; }
#endif

#endif
// NOLINTEND(bugprone-macro-parentheses)
