// It is meant for -126 to 127 alone. From 1 to 2 there are 2^23 + 1 floats.
//   run: check THIS:fast_exp2 --as exp2.f32 --inputs random --max-ulp 4000
//   verdict: fail
//   holds/0: -126.*:128.*
//   run: check THIS:fast_exp2 --as exp2.f32 --inputs random --max-ulp 4000 --range -126:127
//   verdict: pass
//   range: -126:127
//   run: check THIS:fast_exp2 --as exp2.f32 --max-rel-error 2e-4 --range 1:2
//   verdict: pass
//   checked: 8388609
//   run: check THIS:fast_exp2 --as exp2.f32 --max-rel-error 2e-5 --range 1:2
//   verdict: fail
// A range that ends at zero has both, and nothing outside it is run.
//   run: check THIS:guarded --as neg.f32 --range 0:0x1p-140
//   checked: 514
//   verdict: pass
//   run: check THIS:truncated --as cast.f32.bf16.rz --range -inf:-3e38
//   verdict: pass
//   run: check THIS:truncated --as cast.f32.bf16 --range 1:0x3f80ffff
//   mismatches: 32767
//   run: check THIS:narrowed --as cast.f64.f32 --range -1:1e30
//   status: 0
//   run: check THIS:smaller --as fmin.f32 --range -inf:inf
//   status: 0
//   run: check THIS:smaller --as fmin.f32 --range 1:1.0001 --range -1e-42:0 --inputs all
//   checked: 601440
//   run: check THIS:guarded --as neg.f32 --range 2:1
//   errors: *wrong way round*
//   run: check THIS:guarded --as neg.f32 --range nan:1
//   errors: *is a NaN*
//   run: check THIS:guarded --as neg.f32 --range 0:1 --range 1:2
//   errors: *once for each operand*
#include <math.h>

inline float fast_exp2(float x) {
  const float whole = floorf(x);
  const float f = x - whole;
  return ldexpf(1 + f * (0.6951f + f * (0.2276f + f * 0.0771f)), (int)fminf(fmaxf(whole, -126), 127));
}
inline float guarded(float x) {
  if (!(x >= 0 && x <= 0x1p-140f)) *(volatile int*)8 = 0;
  return -x;
}
inline unsigned short truncated(float x) { return __float_as_uint(x) >> 16; }
inline float narrowed(double x) { return x; }
inline float smaller(float a, float b) { return b < a ? b : a; }
