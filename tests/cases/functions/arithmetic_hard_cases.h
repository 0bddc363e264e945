// Hard cases show how arithmetic goes wrong.
//   run: check THIS:unfused --as fma.f32 --inputs hard
//   kinds: contraction
//   run: check THIS:through_double --as fma.f32 --inputs hard
//   kinds: double-rounding
//   run: check THIS:by_reciprocal --as div.f64 --inputs hard
//   kinds: approximate-division
//   run: check THIS:to_nearest --as add.f32.rz --inputs hard
//   kinds: rounding-mode
#include <lastbit/lastbit.h>
#include <math.h>
using namespace lastbit;

float unfused(float a, float b, float c) { return add(mul(a, b), c); }
float through_double(float a, float b, float c) { return cast<float>(add(mul<double>(a, b), double{c})); }
double by_reciprocal(double a, double b) { return mul(a, lastbit::div(1.0, b)); }
float to_nearest(float a, float b) { return a + b; }
