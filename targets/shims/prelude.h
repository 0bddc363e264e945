// Comes before everything that is compiled at run time, so that one source serves every target.
//
// LASTBIT_KERNEL(name, Parameters) opens a kernel whose body sees `p`, its one struct of parameters. On the
// host it is called once for each block, and also sees `block`.
#pragma once

#if defined(__CUDACC__)

#define LASTBIT_ON_GPU 1
#define LASTBIT_INLINE __device__ __forceinline__
#define LASTBIT_KERNEL(name, Parameters) extern "C" __global__ void name(const Parameters p)

#else

#define LASTBIT_ON_GPU 0
#define LASTBIT_INLINE inline __attribute__((always_inline))
#define LASTBIT_EXPORT extern "C" __attribute__((visibility("default")))
#define LASTBIT_KERNEL(name, Parameters) \
  LASTBIT_EXPORT __attribute__((flatten)) void name(const Parameters& p, [[maybe_unused]] unsigned block)

#if defined(LASTBIT_STARTS_FLUSHING)
LASTBIT_EXPORT __attribute__((weak)) int lastbit_starts_flushing() { return LASTBIT_STARTS_FLUSHING; }
#endif

#endif
