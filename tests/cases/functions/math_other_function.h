// Another function is no approximation, and gross errors are not blamed on special inputs.
//   run: check THIS:thrice --as div.f32 --inputs edges --max-ulp 4
//   verdict: fail
//   not kinds: *approximate-division*
//   run: check THIS:zero --as sin.f32 --inputs edges --max-ulp 4
//   kinds: *unknown
//   not kinds: *approximate*
//   not kinds: *flush*
//   not kinds: *flow*
//   not kinds: *cancellation*
//   run: check THIS:sine --as tan.f32 --inputs edges --max-ulp 4
//   kinds: unknown
//   run: check THIS:partly --as exp.f32 --inputs edges --max-ulp 4
//   kinds: approximate-function*unknown
//   run: check THIS:minus --as add.f32 --inputs edges --max-ulp 4
//   kinds: unknown
#include <math.h>

float thrice(float a, float b) { return a / b * 3; }
float zero(float x) { return x * 0; }
float sine(float x) { return sinf(x); }
float partly(float x) { return x < -2 ? -1000.f : expf(x) * 1.001f; }
float minus(float a, float b) { return a - b; }
