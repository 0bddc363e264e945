// exp(-x) overflows below -88.72283, where the result is still a number.
//   run: check THIS:silu --as silu.f32 --max-ulp 8 --range -200:-1
//   kinds: overflow
//   witnesses/0/inputs: 0xc2b17218
//   holds/0: -88.72283:-1
//   run: check THIS:silu --as 'x/(1+exp(-x))' --max-ulp 8 --range -88.72283:-80
//   id: x/(1+exp(-x)) in f32
//   verdict: pass
//   exhaustive: true
// 1 + erf cancels, which only an absolute bound forgives.
//   run: check THIS:gelu --as gelu.f32 --max-ulp 8 --inputs random
//   verdict: fail
//   causes: *cancellation*
//   run: check THIS:gelu --as '0.5*x*(1+erf(x/sqrt(2)))' --max-abs-error 1e-6 --max-rel-error 1e-6 --range -8:-2
//   verdict: pass
//   checked: 16777217
// At -infinity the expression is inf/inf, and its limit is as good.
//   run: check THIS:careful_silu --as silu.f32 --max-ulp 1 --inputs edges
//   verdict: pass
//   run: check THIS:silu --as silu.f32 --max-ulp 8 --inputs edges
//   verdict: pass
//   run: check THIS:relu_by_select --as relu.f32 --range -1e-40:1e-40
//   verdict: pass
//   run: check THIS:relu_dropping_nans --as relu.f32
//   causes: nan-handling:16777214
//   holds: -inf:inf
//   run: check THIS:clamp --as clamp.f32
//   kinds: nan-handling
//   run: check THIS:clamp --as clamp.f32 --range -inf:inf
//   status: 0
// Operands are in order of first appearance.
//   run: check THIS:difference --as 'q - p' --type f64
//   status: 0
//   run: check THIS:difference --as 'q - p'
//   errors: *give --type*
//   run: check THIS:difference --as 'a+b+c+d'
//   errors: *one, two or three variables*
// No filter has this function, and the result says so.
//   run: check THIS:silu --as 'x*j0(x)'
//   result: random
//   exhaustive: false
//   warnings: Only MPFR*
#include <math.h>

inline float silu(float x) { return x / (1 + expf(-x)); }
inline float careful_silu(float x) {
  return x < -200 ? -0.0f : static_cast<float>(x / (1 + exp(-double{x})));
}
inline float gelu(float x) { return 0.5f * x * (1 + erff(x * 0.70710678f)); }
inline float relu_by_select(float x) { return x < 0 ? 0 : x; }
inline float relu_dropping_nans(float x) { return x > 0 ? x : 0; }
inline float clamp(float x, float low, float high) { return fminf(fmaxf(x, low), high); }
inline double difference(double a, double b) { return a - b; }
