// An overflow, underflow or cancellation on the way is called that.
//   run: check THIS:naive_tanh --as tanh.f32 --inputs edges --max-ulp 4
//   kinds: cancellation invalid-operation overflow signed-zero
//   run: check THIS:naive_log1p --as log1p.f32 --inputs edges --max-ulp 4
//   kinds: cancellation signed-zero
//   run: check THIS:naive_hypot --as hypot.f32 --inputs edges --max-ulp 4
//   kinds: *overflow*underflow*
//   not kinds: *cancellation*
#include <math.h>

float naive_tanh(float x) {
  float e = expf(2 * x);
  return (e - 1) / (e + 1);
}
float naive_log1p(float x) { return logf(1 + x); }
float naive_hypot(float x, float y) { return sqrtf(x * x + y * y); }
