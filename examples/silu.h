// SiLU as a kernel library might write it, and a later version that multiplies by the sigmoid.
#pragma once

#include <cmath>

inline float silu(float x) { return x / (1 + expf(-x)); }

inline float silu_by_reciprocal(float x) { return x * (1 / (1 + expf(-x))); }
