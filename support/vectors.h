// One binary serves every x86-64, so a hot loop is built for AVX-512, for AVX2 and for neither, and one is
// chosen when the program loads.
#pragma once

#if defined(__x86_64__) && !defined(__clang__)
#define LASTBIT_VECTORISED \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), flatten))
#else
#define LASTBIT_VECTORISED
#endif
