// The dialect on a GPU's threads. A seed changes which of them takes which block and item.
#pragma once

#include "sparse/kernels/pinned.h"
#include "sparse/kernels/shuffle.h"

namespace lastbit::sparse {

// Within a group of `lanes` threads, which is a whole warp or half of a 64-lane wave.
template <class T>
LASTBIT_INLINE T from_lane_above(T value, int distance) {
#if defined(__HIP__)
  return __shfl_down(value, distance, lanes);
#else
  return __shfl_down_sync(~0U, value, distance, lanes);
#endif
}

template <class Part>
LASTBIT_INLINE Complex<Part> from_lane_above(Complex<Part> value, int distance) {
  return {from_lane_above(value.re, distance), from_lane_above(value.im, distance)};
}

class Schedule {
 public:
  const int index;

  template <class Body>
  LASTBIT_INLINE void each(int count, Body body, int /*line*/ = 0) {
#pragma unroll 4
    for (int item = thread_; item < count; item += control_.threads) body(item);
    __syncthreads();
  }

  template <class Term, class Use>
  LASTBIT_INLINE void each_sum(int count, Term term, Use use, int width = lanes, int /*line*/ = 0) {
    const int lane = thread_ & (width - 1);
    // A warp's threads all go round as often, for the shuffles.
    for (int first = thread_ / lanes * (lanes / width); first < count; first += control_.threads / width) {
      const int item = first + (thread_ % lanes / width);
      decltype(term(0, 0)) sum = 0;
      if (item < count) sum = term(item, lane);
      for (int half = width / 2; half > 0; half /= 2) sum += from_lane_above(sum, half);
      if (lane == 0 && item < count) use(item, sum);
    }
    __syncthreads();
  }

  template <class T>
  LASTBIT_INLINE static T fetch_add(T* address, T value) {
    return atomicAdd(address, value);
  }
  template <class Part>
  LASTBIT_INLINE static Complex<Part> fetch_add(Complex<Part>* address, Complex<Part> value) {
    return {atomicAdd(&address->re, value.re), atomicAdd(&address->im, value.im)};
  }

  // Shares are taken in order, so a block waits only for blocks that are already running.
  template <class Body>
  LASTBIT_INLINE void each_share(const Shares& shares, Body body) {
    __shared__ int own;
    for (;;) {
      if (thread_ == 0) {
        own = atomicAdd(shares.counters, 1);
        const int needs = own < shares.count ? shares.list[own].needs : 0;
        while (static_cast<volatile int*>(shares.counters)[finished_counter] < needs) {
        }
        __threadfence();
      }
      __syncthreads();
      if (own >= shares.count) return;
      body(shares.list[own]);
      if (thread_ != 0) continue;
      __threadfence();
      atomicAdd(shares.counters + finished_counter, 1);
    }
  }

  template <class Body>
  LASTBIT_INLINE static void each_block(const Control& control, int /*line*/, Body body) {
    unsigned block = blockIdx.x;
    unsigned thread = threadIdx.x;
    if (control.seed != 0) {
      // Any prime above the number of blocks is coprime to it.
      block = static_cast<unsigned>(((block * 4294967291ULL) + (control.seed >> 32U)) % gridDim.x);
      thread = (thread + (lanes * (static_cast<unsigned>(control.seed) >> 16U))) % blockDim.x;
    }
    body(static_cast<int>(block), static_cast<int>(thread));
  }

 protected:
  LASTBIT_INLINE Schedule(const Control& control, int block, int thread)
      : index(block), control_(control), thread_(thread) {}

  LASTBIT_INLINE void fill(unsigned char* bytes, int count, unsigned char byte) {
    each(count, [&](int i) { bytes[i] = byte; });
  }

  const Control& control_;

 private:
  int thread_;
};

}  // namespace lastbit::sparse
