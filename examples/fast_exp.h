// A short exponential, to check with: lastbit check examples/fast_exp.h:fast_exp --as exp.f32 --max-ulp 4
// It forgets its subnormal results.
#pragma once

#include <cmath>

// NOLINTBEGIN(modernize-use-std-numbers): NVRTC has no <numbers>.
inline float fast_exp(float x) {
  if (x < -87.33F || x > 89) return x < 0 ? 0 : INFINITY;
  const float whole = std::rint(x * 1.442695F);
  const float rest = std::fma(whole, 1.9046542e-9F, std::fma(whole, -0.6931472F, x));
  float sum = 1;
  for (int k = 6; k > 0; --k) sum = std::fma(sum, rest * (1 / static_cast<float>(k)), 1.0F);
  return x != x ? x : std::ldexp(sum, static_cast<int>(whole));
}
// NOLINTEND(modernize-use-std-numbers)
