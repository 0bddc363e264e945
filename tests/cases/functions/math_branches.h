// The same symptoms from a branch have no such cause. In the second, the overflow happens and is not why.
//   run: check THIS:by_size --as tanh.f32 --inputs edges --max-ulp 4
//   kinds: unknown
//   run: check THIS:by_square --as tanh.f32 --inputs edges --max-ulp 4
//   kinds: unknown
#include <math.h>

float by_size(float x) { return x > 100 ? NAN : fabsf(x) < 1e-3f ? 0 * x : tanhf(x); }
float by_square(float x) {
  volatile float e = x * x;
  return e > 1e30f ? NAN : tanhf(x);
}
