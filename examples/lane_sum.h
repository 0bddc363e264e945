// Adds as a warp would: each of 32 lanes takes every 32nd term, and shuffles then fold the lanes.
#pragma once

inline float lane_sum(const float* x, int n) {
  float lanes[32] = {};
  for (int i = 0; i < n; ++i) lanes[i % 32] += x[i];
  for (int half = 16; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i) lanes[i] += lanes[i + half];
  }
  return lanes[0];
}
