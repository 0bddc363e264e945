// Kernels that set the stage for another kernel. With hash.cu, they make the one module that the recorder and
// the replays load. Each block asks for all the shared memory of an SM, so an SM holds one at a time.
#include "drift/recorder/hash.cu"

namespace lastbit::drift::hashing {

__device__ inline Word nanoseconds() {
  Word now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// The next kernel finds this word in all the shared memory that it has not written.
extern "C" __global__ void lastbit_fill_shared(const SharedFill fill) {
  extern __shared__ volatile unsigned all[];  // NOLINT(modernize-avoid-c-arrays)
  for (unsigned i = threadIdx.x; i < fill.words; i += blockDim.x) all[i] = fill.word;
  // A block that ended at once would leave its SM free for a second, and another SM would get none.
  for (const long long start = clock64(); clock64() - start < 20'000;) __nanosleep(500);
}

// Holds every SM but one until the host releases them, or for three seconds.
extern "C" __global__ void lastbit_occupy(volatile Occupation* state) {
  if (atomicAdd(const_cast<unsigned*>(&state->arrived), 1) == gridDim.x - 1) return;
  for (const Word start = nanoseconds(); state->is_released == 0; __nanosleep(2000)) {
    if (nanoseconds() - start < 3'000'000'000) continue;
    state->has_timed_out = 1;
    return;
  }
}

}  // namespace lastbit::drift::hashing
