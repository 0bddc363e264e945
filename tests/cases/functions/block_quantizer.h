// Fast math multiplies by the reciprocal of the largest value, or divides approximately.
//   run: flags THIS:quantize --flag-set fast-math
//   status: 0
//   result: 1
//   verdict: allowed
//   kinds: *approximate-division*
//   run: flags THIS:total --flag-set same=-DSAME
//   verdict: inconclusive
//   summary: *--length*
//   run: flags THIS:total --flag-set same=-DSAME --length 64
//   status: 0
//   run: flags THIS:halve --flag-set same=-DSAME --length 5
//   verdict: pass
//   run: flags THIS:clear_too_many --flag-set same=-DSAME
//   verdict: inconclusive
#include <math.h>

inline float quantize(const float* x, signed char* codes) {
  float largest = 0;
  for (int i = 0; i < 32; ++i) largest = fmaxf(largest, fabsf(x[i]));
  for (int i = 0; i < 32; ++i) codes[i] = largest > 0 && largest < 1e30f ? x[i] * 127 / largest : 0;
  return largest / 127;
}

inline float total(const float* x) {
  float sum = 0;
  for (int i = 0; i < 64; ++i) sum += x[i];
  return sum;
}

inline void halve(float* x, int count) {
  for (int i = 0; i < count; ++i) x[i] /= 2;
}

inline void clear_too_many(float* x) {
  for (int i = 0; i < 40; ++i) x[i] = 1;
}
