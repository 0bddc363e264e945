// Quantizes 32 elements to MXFP4. Like several published quantizers, it rounds ties away from zero, and loses
// a NaN.
#pragma once

#include <lastbit/lastbit.h>
#include <math.h>  // NOLINT(modernize-deprecated-headers): NVRTC has only the global names.

inline void to_mxfp4(const lastbit::bf16* block, unsigned char* scale, unsigned char* codes) {
  float most = 0;
  for (int i = 0; i < 32; ++i) most = fmaxf(most, fabsf(lastbit::cast<float>(block[i])));
  const int exponent = most < 0x1p-125F ? -127 : ilogbf(fminf(most, 0x1p127F)) - 2;
  *scale = exponent + 127;
  const float edges[] = {0.25F, 0.75F, 1.25F, 1.75F, 2.5F, 3.5F, 5};
  for (int i = 0; i < 32; ++i) {
    const float x = ldexpf(lastbit::cast<float>(block[i]), -exponent);
    codes[i] = x < 0 ? 8 : 0;
    for (const float edge : edges) codes[i] += fabsf(x) >= edge ? 1 : 0;
  }
}
