// Subjects of lastbit_check_bench, as kernel libraries write them.
#pragma once

#include <math.h>

inline float gelu(float x) { return 0.5f * x * (1 + erff(x * 0.70710678f)); }
// The same bits from other source.
inline float gelu_again(float x) { return (erff(0.70710678f * x) + 1) * (x * 0.5f); }
inline float gelu_tanh(float x) { return 0.5f * x * (1 + tanhf(0.79788456f * (x + 0.044715f * x * x * x))); }
inline float silu(float x) { return x / (1 + expf(-x)); }
inline float softplus(float x) { return x > 20 ? x : log1pf(expf(x)); }
inline float error_function(float x) { return erff(x); }

inline unsigned short to_bf16(float x) {
  const unsigned bits = __float_as_uint(x);
  return x != x ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
inline unsigned short truncated(float x) { return __float_as_uint(x) >> 16; }
