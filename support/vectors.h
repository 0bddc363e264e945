// One binary serves every x86-64, so a hot loop is built twice and chosen when the program loads.
#pragma once

#if defined(__x86_64__) && !defined(__clang__)
#define LASTBIT_VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default"), flatten))
#else
#define LASTBIT_VECTORISED
#endif
