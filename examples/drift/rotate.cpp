// rotate.cu without a GPU. Build it with g++ -O2 -mfma -fno-tree-vectorize.
#include <cstdio>

struct Vec {
  float x;
  float y;
};

static inline Vec rotate(Vec v, Vec by) { return {(by.x * v.x) + (by.y * v.y), (by.x * v.y) - (by.y * v.x)}; }

[[gnu::noipa]] Vec step(Vec v, Vec by, [[maybe_unused]] float* term) {
  // The logged term goes here.
  return rotate(v, by);
}

int main() {
  float term = 0;
  const Vec result = step({0x1.02aa4ep+2F, -0x1.589246p-9F}, {0x1.ffffdep-1F, 0x1.46509cp-10F}, &term);
  std::printf("%a %a\n", result.x, result.y);
}
