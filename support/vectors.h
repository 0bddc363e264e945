// Compiles a function once for each width of vector, and picks one when the program starts.
#pragma once

#if defined(__x86_64__)
#define LASTBIT_WIDEST_VECTORS [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define LASTBIT_WIDEST_VECTORS
#endif
