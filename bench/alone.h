// LASTBIT_FUNCTION alone on all 2^32 inputs: nothing is stored or checked, and the results are only folded
// together.
#pragma once

struct Alone {
  unsigned* folded;
  unsigned start;  // Zero, but the compiler must not know.
};

// 2^21 threads on a GPU, and 2^21 blocks on the host.
LASTBIT_KERNEL(alone, Alone) {
#if LASTBIT_ON_GPU
  const unsigned block = LASTBIT_THREAD;
#endif
  const unsigned first = p.start + (block << 11U);
  unsigned folded = 0;
#if LASTBIT_ON_GPU
#pragma unroll 4
#endif
  for (unsigned i = 0; i < 2048; ++i) {
    const auto result = LASTBIT_FUNCTION(__uint_as_float(first + i));
    unsigned bits = 0;
    memcpy(&bits, &result, sizeof result);
    folded ^= bits;
  }
  if (folded == 0x1234) *p.folded = first;
}
