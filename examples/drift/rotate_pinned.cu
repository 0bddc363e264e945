// rotate.cu, written with lastbit's header. Its result is the same whether or not the caller logs a term, and
// the same on a GPU as on a CPU:
//
//   nvcc -I include examples/drift/rotate_pinned.cu        or
//   g++ -O2 -mfma -I include -x c++ examples/drift/rotate_pinned.cu
#include <lastbit/lastbit.h>

#include <cstdio>

struct Vec {
  float x;
  float y;
};

LASTBIT_API Vec rotate(Vec v, Vec by) {
  return {lastbit::sum_of_products(by.x, v.x, by.y, v.y),
          lastbit::difference_of_products(by.x, v.y, by.y, v.x)};
}

struct State {
  Vec v;
  Vec by;
  Vec turned;
  float term;
};

#if defined(__CUDACC__)
__global__
#endif
    void
    step(State* state, [[maybe_unused]] float* term) {
  const Vec v = state->v;
  const Vec by = state->by;
  // The logged term goes here.
  state->turned = rotate(v, by);
}

int main() {
  State state{{0x1.02aa4ep+2F, -0x1.589246p-9F}, {0x1.ffffdep-1F, 0x1.46509cp-10F}, {}, 0};
#if defined(__CUDACC__)
  State* copy = nullptr;
  cudaMalloc(&copy, sizeof state);
  cudaMemcpy(copy, &state, sizeof state, cudaMemcpyHostToDevice);
  step<<<1, 1>>>(copy, &copy->term);
  if (cudaMemcpy(&state, copy, sizeof state, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
#else
  step(&state, &state.term);
#endif
  std::printf("%a %a\n", state.turned.x, state.turned.y);
}
